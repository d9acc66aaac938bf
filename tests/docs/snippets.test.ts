// The manual's examples compile against the built package, and its links and lists are whole.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { transformSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { generatedPages } from '../../scripts/lib/tables.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const read = (path: string): string => readFileSync(join(root, path), 'utf8');
const captures = (text: string, pattern: RegExp): string[] => Array.from(text.matchAll(pattern), (match) => match[1]!);

const pages = [
  'README.md',
  'ARCHITECTURE.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** Each `ts` block of a page, with the number of the line that opens it. */
function snippetsOf(page: string): { line: number; code: string }[] {
  const text = read(page);
  return Array.from(text.matchAll(/^ *```ts\n(.*?)^ *```$/gms), (match) => ({
    line: text.slice(0, match.index).split('\n').length,
    code: match[1]!,
  }));
}

const proseOf = (page: string): string => read(page).replace(/^ *```.*?^ *```$/gms, '');

function anchorsOf(page: string): string[] {
  const slug = (heading: string): string =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  return captures(proseOf(page), /^#+ (.+)$/gm).map(slug);
}

function node(args: string[], input?: string): { status: number | null; printed: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, input, encoding: 'utf8' });
  return { status, printed: stdout + stderr };
}

test('every TypeScript snippet passes tsc --strict', { timeout: 180_000 }, () => {
  // Inside the checkout, where the package's own name resolves to the build.
  mkdirSync(join(root, 'target'), { recursive: true });
  const folder = mkdtempSync(join(root, 'target/snippets-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const page of pages) {
    for (const { line, code } of snippetsOf(page)) {
      // Padded, so that an error's line is that of the page.
      writeFileSync(join(folder, `${page.replaceAll('/', '-')}-${line}.ts`), '\n'.repeat(line) + code);
    }
  }
  const compilerOptions = { module: 'nodenext', target: 'es2022', types: ['node'], skipLibCheck: true, noEmit: true };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));

  // With no snippets, tsc fails too.
  expect(node(['node_modules/typescript/bin/tsc', '--strict', '--project', folder])).toEqual({
    status: 0,
    printed: '',
  });
});

test.each(pages)('every relative link in %s resolves', (page) => {
  const isBroken = (link: string): boolean => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  const links = captures(proseOf(page), /\]\(([^)\s]+)\)/g).filter((link) => !/^[a-z]+:/.test(link));
  expect(links.filter(isBroken)).toEqual([]);
});

test('the tables of events and errors are what `npm run generate` writes', async () => {
  for (const [path, text] of await generatedPages()) expect(read(path), path).toBe(text);
});

test("the README's example prints what its comments say", () => {
  const { code } = snippetsOf('README.md')[0]!;
  const promised = captures(code, /^console\.log\(.*; \/\/ (.+)$/gm);
  expect(promised).not.toEqual([]);
  expect(node(['--input-type=module'], transformSync(code, { loader: 'ts' }).code)).toEqual({
    status: 0,
    printed: `${promised.join('\n')}\n`,
  });
});
