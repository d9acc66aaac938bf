// The tarball in runtimes and test runners that load it from node_modules.

import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { installPackagingTools, installRecentNode } from '../../scripts/lib/setup.js';
import { PATIENCE, Project, root } from './project.js';
import { expectReport, reportingProgram } from './subpaths.js';
import { expectWeatherRun, startWeatherServer } from './weather-server.js';

vi.setConfig({ testTimeout: PATIENCE, hookTimeout: PATIENCE });

const SLIM = 'agentfootprint-wasm/slim';

const tool = (name) => join(installPackagingTools(), 'node_modules/.bin', name);
const RUNTIMES = {
  Node: () => [process.execPath],
  'Node 24': () => [installRecentNode()],
  Bun: () => [tool('bun'), '--no-install'],
  // `openai()` looks for its key in the environment.
  Deno: () => [tool('deno'), 'run', '--allow-net=127.0.0.1', '--allow-env', '--allow-read=.'],
};

const project = new Project();
beforeAll(async () => {
  await project.installTarball();
  project.write('report.mjs', reportingProgram());
  project.write('report.cjs', transformSync(reportingProgram(), { format: 'cjs' }).code);
});
afterAll(() => project.remove());

async function printedBy([command, ...args], file, source) {
  project.write(file, source);
  return JSON.parse(await project.run(command, [...args, file]));
}

async function expectRunIn(runtime, file, preamble) {
  const { baseURL } = await startWeatherServer();
  const source = `${preamble}; report('${baseURL}').then((result) => console.log(JSON.stringify(result)));`;
  expectReport(await printedBy(runtime, file, source));
}

describe.each(Object.entries(RUNTIMES))('%s', (_, runtime) => {
  test('runs an ES module', () => expectRunIn(runtime(), 'main.mjs', "import { report } from './report.mjs'"));

  test('runs CommonJS', () => expectRunIn(runtime(), 'main.cjs', "const { report } = require('./report.cjs')"));

  test('gives import and require one instance', async () => {
    const source = `
      let instances = 0;
      WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
        construct: (Instance, args) => (instances++, new Instance(...args)),
      });
      const { Agent } = require('agentfootprint-wasm');
      Promise.all([import('agentfootprint-wasm/observe'), import('agentfootprint-wasm/providers')]).then(
        async ([{ recordRun }, { mock }]) => {
          const agent = Agent.create({ provider: mock({ reply: 'Hello' }), model: 'mock' }).build();
          const recorder = recordRun(agent);
          await agent.run('Hi');
          const { request } = require('agentfootprint-wasm/explain').contextAt(recorder.pack());
          console.log(JSON.stringify({ instances, asked: request.messages[0].content }));
        },
      );`;
    expect(await printedBy(runtime(), 'mixed.cjs', source)).toEqual({ instances: 1, asked: 'Hi' });
  });
});

test('Node runs CommonJS where it cannot require an ES module', () =>
  expectRunIn(
    [process.execPath, '--no-experimental-require-module'],
    'main.cjs',
    "const { report } = require('./report.cjs')",
  ));

describe('a test runner', () => {
  /** Runs a test file, which leaves its result in a file of its own. */
  async function resultOf([command, ...args], file, preamble, expression) {
    project.write('result.json', 'null');
    project.write(
      file,
      `${preamble};
      test('an agent runs', async () => writeFileSync('result.json', JSON.stringify(await ${expression})), ${PATIENCE});`,
    );
    await project.run(command, [...args, file]);
    return JSON.parse(project.read('result.json'));
  }

  const REQUIRES = "const { writeFileSync } = require('node:fs'); const { report } = require('./report.cjs')";
  const IMPORTS = "import { writeFileSync } from 'node:fs'; import { report } from './report.mjs'";
  const jest = (node, ...flags) => [node, ...flags, tool('jest'), '--no-watchman', '--no-cache'];

  test.each([
    ['Vitest', () => [join(root, 'node_modules/.bin/vitest'), 'run', '--globals'], 'vitest.test.mjs', IMPORTS],
    ['Jest', () => jest(process.execPath), 'jest.test.cjs', REQUIRES],
    ['Jest on Node 24', () => jest(installRecentNode()), 'jest.test.cjs', REQUIRES],
    ['Jest with ES modules', () => jest(process.execPath, '--experimental-vm-modules'), 'jest.test.mjs', IMPORTS],
  ])('%s runs an agent', async (_, runner, file, preamble) => {
    const { baseURL } = await startWeatherServer();
    expectReport(await resultOf(runner(), file, preamble, `report('${baseURL}')`));
  });

  // jsdom has no fetch, so the model is scripted.
  test('Jest with jsdom, which has no TextEncoder, runs an agent and opens its recording', async () => {
    const preamble = `
      const { writeFileSync } = require('node:fs');
      const { Agent, contextAt, defineTool, mock, openRecording, recordRun } = require('agentfootprint-wasm');
      async function ask() {
        const weather = defineTool({ name: 'weather', description: 'The weather.', execute: () => '18°C' });
        const provider = mock({ replies: [{ toolCalls: [{ id: 'call-1', name: 'weather', args: {} }] }, 'Mild ☀'] });
        const agent = Agent.create({ provider, model: 'mock' }).tool(weather).build();
        const recorder = recordRun(agent);
        const answer = await agent.run('Météo ?');
        const { messages } = contextAt(openRecording(recorder.pack())).request;
        return { answer, seen: messages.map(({ content }) => content), page: document.URL };
      }`;
    expect(await resultOf([...jest(process.execPath), '--env=jsdom'], 'jsdom.test.cjs', preamble, 'ask()')).toEqual({
      answer: 'Mild ☀',
      seen: ['Météo ?', '', '18°C'],
      page: 'http://localhost/',
    });
  });
});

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

test('init() takes a module that was compiled in another realm', async () => {
  const { baseURL } = await startWeatherServer();
  const preamble = `
    import { readFileSync } from 'node:fs';
    import { runInNewContext } from 'node:vm';
    import { init } from '${SLIM}';
    const bytes = readFileSync(new URL(import.meta.resolve('agentfootprint-wasm/core.wasm')));
    await init(runInNewContext('new WebAssembly.Module(bytes)', { bytes }));`;
  expectWeatherRun(await project.askForWeather(baseURL, { entry: SLIM, preamble }));
});
