import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { contextAt, diffRuns } from 'agentfootprint-wasm/explain';
import { afterAll, expect, test } from 'vitest';
import { deferred } from '../support/agents.js';
import { completion, refusal, serve } from '../support/openai-server.js';
import { gullible, idsOf, IN_RESULT, PLANT, QUESTION, recorded } from './shop.ts';

const CLI = fileURLToPath(new URL('../../pkg/cli.js', import.meta.url));
const NOISY = 'x\u001b[2J\u009b\u0007\r\u202ey';
const cwd = mkdtempSync(join(tmpdir(), 'explain-'));
afterAll(() => rmSync(cwd, { recursive: true }));

const [wrong, right] = [await recorded(IN_RESULT), await recorded({ ...IN_RESULT, result: 'Nothing.' })];
const noisy = await recorded({ system: NOISY, message: NOISY, reply: () => NOISY, options: { model: NOISY } });
const files = {
  'wrong.afr': wrong.packed,
  'wrong.json': JSON.stringify(wrong.recording),
  'right.afr': right.packed,
  'noisy.afr': noisy.packed,
  'cut.afr': wrong.packed.subarray(0, 100),
  'other.json': '{"a":1}',
};
for (const [name, data] of Object.entries(files)) writeFileSync(join(cwd, name), data);

/** The environment is empty, so that no key or address of the machine's is used. */
async function cli(line, onStderr = () => {}) {
  const child = spawn(process.execPath, [CLI, ...line.split(' ').filter(Boolean)], { cwd, env: {} });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stderr.on('data', onStderr);
  const [code] = await once(child, 'close');
  return { code, ...output };
}

async function serveModel(ready) {
  const server = await serve(async (response) => {
    await ready;
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(completion({ content: gullible(server.requests.at(-1).body) }).body));
  });
  return server;
}

test.each([
  ['--help', 0, ['show', 'context', 'diff', 'why', '--json', 'Exit codes']],
  ['why -h', 0, ['--max-calls']],
  ['show wrong.afr', 0, [QUESTION, 'policy({"topic":"returns"})', 'Answer: 90 days']],
  ['context wrong.json', 0, ['Call 2', 'Be brief.', 'message:2', PLANT]],
  ['context wrong.afr --call 1', 0, ['Call 1', 'tool:policy']],
  ['diff wrong.afr wrong.json', 0, ['same']],
  ['diff wrong.afr right.afr', 1, ['message:2', '- 90 days', '+ 30 days']],
])('`%s` exits with %i', async (line, code, parts) => {
  const result = await cli(line);
  expect(result).toMatchObject({ code, stderr: '' });
  for (const part of parts) expect(result.stdout).toContain(part);
});

test.each([
  ['show wrong.afr', { output: '90 days', calls: [{ call: 1 }, { call: 2 }] }],
  ['context wrong.afr', contextAt(wrong.packed)],
  ['diff wrong.afr right.afr', diffRuns(wrong.packed, right.packed)],
])('`%s --json` prints data', async (line, data) => {
  expect(JSON.parse((await cli(`${line} --json`)).stdout)).toMatchObject(data);
});

test.each([
  ['', /Usage/],
  ['explain wrong.afr', /no command/],
  ['diff wrong.afr', /2 file/],
  ['show wrong.afr --call 1', /--call/],
  ['show wrong.afr --nope', /--nope/],
  ['show absent.afr', /absent\.afr/],
  ['show cut.afr', /cut\.afr/],
  ['show other.json', /other\.json/],
  ['context wrong.afr --call 3', /call/i],
  ['context wrong.afr --call two', /--call/],
  ['why wrong.afr', /--wrong/],
  ['why wrong.afr --wrong-pattern (', /expression/],
])('`%s` is refused with 2, and no stack', async (line, message) => {
  const { code, stdout, stderr } = await cli(line);
  expect([code, stdout, stderr]).toEqual([2, '', expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('why states its budget before any request is answered, and names the sentence', async () => {
  const stated = deferred();
  const { baseURL, requests } = await serveModel(stated.promise);
  const line = `why wrong.afr --wrong 90 --noise 0 --max-calls 40 --base-url ${baseURL}`;
  const { code, stdout, stderr } = await cli(line, stated.resolve);
  expect([code, await stated.promise]).toEqual([0, expect.stringContaining('at most 40 times')]);
  expect(stderr).toContain('no tool will run');
  for (const part of ['confirmed', `| ${PLANT}`, `${requests.length} model calls`]) expect(stdout).toContain(part);
});

test('why passes its options on, and prints JSON', async () => {
  const { baseURL, requests } = await serveModel();
  const flags = '--wrong-pattern 9\\d --no-narrow --no-follow --model other --json';
  const { causes, probes } = JSON.parse((await cli(`why wrong.afr ${flags} --base-url ${baseURL}`)).stdout);
  expect(idsOf(causes)).toEqual([['message:2']]);
  expect(probes.map(({ phase }, at) => [phase, requests[at].body.model])).toEqual(
    requests.map(() => ['search', 'other']),
  );
});

test.each([
  ['its budget runs out', '--max-calls 1', serveModel, /inconclusive.*budget/],
  ['the server refuses', '', () => serve(refusal(401)), /inconclusive.*401/],
])('why exits with 1 when %s', async (_, flags, start, message) => {
  const { code, stdout } = await cli(`why wrong.afr --wrong 90 ${flags} --base-url ${(await start()).baseURL}`);
  expect([code, stdout]).toEqual([1, expect.stringMatching(message)]);
});

test.each([
  'show noisy.afr',
  'context noisy.afr',
  'diff noisy.afr wrong.afr',
  'show noisy.afr --json',
  'why noisy.afr --wrong x',
])('`%s` prints no control character of a recording', async (line) => {
  const server = line.startsWith('why') ? ` --base-url ${(await serveModel()).baseURL}` : '';
  const { stdout, stderr } = await cli(line + server);
  expect(stdout + stderr).toContain('\\u001b');
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]|\p{Bidi_Control}/u);
});
