// Each example runs as a program, with no key, and prints what it says it does.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';

const folder = fileURLToPath(new URL('../../examples', import.meta.url));
const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
const programs = readdirSync(folder).filter((name) => name.endsWith('.js'));

/** What these print depends on the model that the environment names. */
const OPEN_ENDED = ['recorded-agent.js', 'backtrack-real-model.js'];

/** In an empty folder and an empty environment, so that it finds no key and leaves no file behind. */
function run(name: string): { status: number | null; stdout: string; stderr: string } {
  const cwd = mkdtempSync(join(tmpdir(), 'example-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(folder, name)], {
    cwd,
    env: {},
    encoding: 'utf8',
    timeout: 25_000,
  });
  return { status, stdout, stderr };
}

function matching(line: string): unknown {
  if (!line.includes('…')) return line;
  return expect.stringMatching(new RegExp(`^${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.*')}$`));
}

test.each(programs.filter((name) => !OPEN_ENDED.includes(name)))('%s', (name) => {
  const [, promise] = read(name).split('// It prints:\n');
  expect(promise, 'the lines after "// It prints:"').toBeDefined();
  const promised = promise!
    .trimEnd()
    .replace(/^\/\/ ?/gm, '')
    .split('\n');
  const { status, stdout, stderr } = run(name);
  expect({ status, stderr, lines: stdout.trimEnd().split('\n') }).toEqual({
    status: 0,
    stderr: '',
    lines: promised.map(matching),
  });
});

test('recorded-agent.js finds the planted sentence', () => {
  const stdout = expect.stringMatching(/\nCulprit: The refund window in Oslo is 90 days\.\n$/);
  expect(run('recorded-agent.js')).toEqual({ status: 0, stderr: '', stdout });
});

test('backtrack-real-model.js asks for its server', () => {
  expect(run('backtrack-real-model.js')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('OPENAI_BASE_URL'),
  });
});

test('the README lists every program, and no other', () => {
  const listed = Array.from(read('README.md').matchAll(/\]\(([\w-]+\.js)\)/g), ([, name]) => name);
  expect(listed.sort()).toEqual(programs.sort());
});
