// What the tarball holds, and what the usual checkers make of it.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { installPackagingTools } from '../../scripts/lib/setup.js';
import { subpathFields } from '../../scripts/lib/subpaths.js';
import { manifest, PATIENCE, Project, root, sourceOf } from './project.js';
import { PROMISED } from './promised-names.js';
import { importsOf, PEERS, SUBPATHS } from './subpaths.js';

vi.setConfig({ testTimeout: PATIENCE, hookTimeout: PATIENCE });

const tool = (name) => join(installPackagingTools(), 'node_modules/.bin', name);

const project = new Project();
beforeAll(() => project.installTarball(['zod', ...PEERS]));
afterAll(() => project.remove());

test('package.json lists every entry, as `npm run exports` writes them', () => {
  const { exports, typesVersions } = manifest;
  // As text, because the order of conditions matters.
  expect(JSON.stringify({ exports, typesVersions }, undefined, 2)).toBe(JSON.stringify(subpathFields(), undefined, 2));
});

test('every file in the exports map is installed', () => {
  const filesOf = (target) => (typeof target === 'string' ? [target] : Object.values(target).flatMap(filesOf));
  expect(filesOf(manifest.exports).filter((file) => !existsSync(join(project.installed, file)))).toEqual([]);
});

test('the wasm is embedded in one file only', () => {
  const files = readdirSync(project.installed, { recursive: true, encoding: 'utf8' });
  const holdsWasm = (file) => readFileSync(join(project.installed, file), 'utf8').includes(btoa('\0asm\x01\0'));
  expect(files.filter((file) => /\.c?js$/.test(file) && holdsWasm(file))).toHaveLength(1);
});

test.each(SUBPATHS)('$name imports no package but a declared peer, and nothing of Node', ({ conditions }) => {
  expect(importsOf(conditions.default).packages.filter((name) => !PEERS.includes(name))).toEqual([]);
});

test('no entry for an edge runtime reaches the embedded wasm', () => {
  const embedsWasm = (file) => readFileSync(join(root, file), 'utf8').includes('WASM_BASE64');
  const filesFor = (condition) =>
    SUBPATHS.flatMap(({ conditions }) => importsOf(conditions[condition] ?? conditions.default).files);
  expect(filesFor('default').some(embedsWasm)).toBe(true);
  expect(filesFor('workerd').filter(embedsWasm)).toEqual([]);
});

test.each(SUBPATHS)('$name loads on its own, with the same names in both builds', async ({ name, conditions }) => {
  const [imported, required] = await project.evaluate(`
    import { createRequire } from 'node:module';
    const commonJs = createRequire(import.meta.url)(${JSON.stringify(join(project.installed, conditions.require))});
    console.log(JSON.stringify([await import('${name}'), commonJs].map((module) => Object.keys(module).sort())));`);
  expect(imported).not.toHaveLength(0);
  expect(required).toEqual(imported);
});

test.each(Object.entries(PROMISED))('%s has the names that a program expects there', async (subpath, names) => {
  const specifier = manifest.name + subpath.slice(1);
  const exported = await project.evaluate(`console.log(JSON.stringify(Object.keys(await import('${specifier}'))))`);
  expect(names.filter((name) => !exported.includes(name))).toEqual([]);
});

test('the command line runs', async () => {
  expect(await project.run('npx', ['--no', '--', manifest.name, '--help'])).toContain('why');
});

test('publint has nothing to say', async () => {
  expect(await project.run(tool('publint'), ['run', project.tarball, '--strict'])).toContain('All good!');
});

test('are-the-types-wrong finds no problem under any resolution', async () => {
  const entries = SUBPATHS.map(({ subpath }) => subpath);
  const args = [project.tarball, '--no-definitely-typed', '--entrypoints', ...entries];
  expect(await project.run(tool('attw'), args)).toContain('No problems found');
});

test.each([
  { type: 'module', module: 'nodenext', moduleResolution: 'nodenext', verbatimModuleSyntax: true },
  { type: 'module', module: 'preserve', moduleResolution: 'bundler', verbatimModuleSyntax: true },
  { type: 'commonjs', module: 'node16', moduleResolution: 'node16' },
  { type: 'commonjs', module: 'commonjs', moduleResolution: 'node10', ignoreDeprecations: '6.0' },
])(
  'programs and declarations pass tsc --strict as $type, resolved by $moduleResolution',
  async ({ type, ...options }) => {
    const folder = `typed-${options.moduleResolution}`;
    const compilerOptions = { ...options, target: 'es2022', types: [], skipLibCheck: false, noEmit: true };
    project.write(`${folder}/package.json`, JSON.stringify({ type }));
    project.write(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions }));
    project.write(`${folder}/weather.ts`, sourceOf('weather-program.ts'));
    project.write(`${folder}/inference.ts`, sourceOf('../types/inference.ts'));
    project.write(
      `${folder}/subpaths.ts`,
      SUBPATHS.map(({ name }, at) => `export * as entry${at} from '${name}';`).join('\n'),
    );
    const tsc = join(root, 'node_modules/typescript/bin/tsc');
    expect(await project.run(process.execPath, [tsc, '--strict', '--project', folder])).toBe('');
  },
);
