import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project, root, sourceOf } from './project.js';
import { expectWeatherRun, startWeatherServer } from './weather-server.js';

const MINUTES = 60_000;
const SLIM = 'agentfootprint-wasm/slim';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const modules = Object.keys(manifest.exports)
  .filter((subpath) => manifest.exports[subpath].default)
  .map((subpath) => manifest.name + subpath.slice(1));

const project = new Project();
beforeAll(async () => {
  await project.run('npm', ['pack', '--ignore-scripts', root]);
  await project.install([`./${manifest.name}-${manifest.version}.tgz`, `zod@${manifest.devDependencies.zod}`]);
}, 5 * MINUTES);
afterAll(() => project.remove());

test('the weather program runs', async () => {
  const { baseURL } = await startWeatherServer();
  expectWeatherRun(await project.askForWeather(baseURL));
});

test('every file in the exports map is installed', () => {
  const files = Object.values(manifest.exports).flatMap((to) => (typeof to === 'string' ? to : Object.values(to)));
  expect(files.filter((file) => !existsSync(join(project.folder, 'node_modules', manifest.name, file)))).toEqual([]);
});

test.each(modules)('%s imports on its own', async (name) => {
  const exported = await project.evaluate(`console.log(JSON.stringify(Object.keys(await import('${name}'))))`);
  expect(exported).not.toHaveLength(0);
});

test.each([
  ['nodenext', 'nodenext'],
  ['preserve', 'bundler'],
])(
  'programs and declarations pass tsc --strict with module %s',
  async (module, moduleResolution) => {
    const compilerOptions = {
      module,
      moduleResolution,
      target: 'es2022',
      types: [],
      skipLibCheck: false,
      noEmit: true,
    };
    project.write('tsconfig.json', JSON.stringify({ compilerOptions }));
    for (const file of ['weather-program.ts', 'typed-program.ts']) project.write(file, sourceOf(file));
    project.write('subpaths.ts', modules.map((name, at) => `export * as entry${at} from '${name}';`).join('\n'));
    const tsc = join(root, 'node_modules/typescript/bin/tsc');
    expect(await project.run(process.execPath, [tsc, '--strict'])).toBe('');
  },
  3 * MINUTES,
);

test('/slim runs the weather program after init()', async () => {
  const { baseURL } = await startWeatherServer();
  const preamble = `
    import { readFileSync } from 'node:fs';
    import { init } from '${SLIM}';
    await init(readFileSync(new URL(import.meta.resolve('agentfootprint-wasm/core.wasm'))));`;
  expectWeatherRun(await project.askForWeather(baseURL, { entry: SLIM, preamble }));
});

test('/slim says to call init() when it was not', async () => {
  const { baseURL } = await startWeatherServer();
  await expect(project.askForWeather(baseURL, { entry: SLIM })).rejects.toThrow(
    /first `await init\(url\)`\.\n[^]*code: 'ERR_NOT_INITIALIZED'/,
  );
});

test('init() names the URL that had no wasm', async () => {
  const { origin } = await startWeatherServer();
  const failure = await project.evaluate(`
    import { init } from '${SLIM}';
    await init('${origin}/core.wasm').catch(({ code, message }) => console.log(JSON.stringify({ code, message })));`);
  expect(failure.code).toBe('ERR_NOT_INITIALIZED');
  expect(failure.message).toContain(`${origin}/core.wasm answered 404`);
});
