// The tarball in pages and bundles. No tool is given a setting for the package's sake.

import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { installPackagingTools } from '../../scripts/lib/setup.js';
import { PATIENCE, Project, root, weatherProgram } from './project.js';
import { expectReport, reportingProgram } from './subpaths.js';
import { expectWeatherRun, startWeatherServer } from './weather-server.js';

vi.setConfig({ testTimeout: PATIENCE, hookTimeout: PATIENCE });

const [esbuild, vite] = ['esbuild', 'vite'].map((name) => join(root, 'node_modules/.bin', name));
const webpack = () => join(installPackagingTools(), 'node_modules/.bin/webpack');

/** The policy that docs/loading.md gives. */
const POLICY = "script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'";
const TYPES = { html: 'text/html', js: 'text/javascript', wasm: 'application/wasm' };

const pageOf = (script, policy = '') => `<!doctype html>
  <meta charset="utf-8">
  ${policy && `<meta http-equiv="Content-Security-Policy" content="${policy}">`}
  <link rel="icon" href="data:,">
  <script type="module" src="${script}"></script>`;

const project = new Project();
let browser;
beforeAll(async () => {
  await project.installTarball();
  project.write('report.js', reportingProgram());
  project.write('page.js', "import { report } from './report.js'; globalThis.report = report;");
  project.write('index.html', pageOf('/page.js'));
  browser = await launchBrowser();
});
afterAll(async () => {
  await browser?.close();
  project.remove();
});

/** The files of a folder, as a static server has them. */
function filesOf(folder, prefix = '') {
  const path = join(project.folder, folder);
  return Object.fromEntries(
    readdirSync(path, { recursive: true, encoding: 'utf8' })
      .map((file) => [file, TYPES[file.split('.').at(-1)]])
      .filter(([, type]) => type)
      .map(([file, type]) => [`${prefix}/${file.replaceAll(sep, '/')}`, [type, readFileSync(join(path, file))]]),
  );
}

/** Opens a page and calls its `report`. The page must log no warning or error. */
async function reportOfPage(url, baseURL) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const complaints = [];
  page.on('console', (message) => ['warning', 'error'].includes(message.type()) && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(url, { timeout: PATIENCE });
  expect(complaints).toEqual([]);
  const report = await page.evaluate((baseURL) => globalThis.report(baseURL), baseURL);
  expect(complaints).toEqual([]);
  return report;
}

async function reportOfSite(files, script = '/page.js') {
  const { origin, baseURL } = await startWeatherServer({
    files: { '/index.html': ['text/html', pageOf(script, POLICY)], ...files },
  });
  return reportOfPage(`${origin}/index.html`, baseURL);
}

const WORKER = `
  import { report } from './report.js';
  onmessage = async ({ data }) => postMessage(await report(data));`;
const WORKER_PAGE = `
  globalThis.report = (baseURL) => new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(baseURL);
  });`;

describe('with no bundler', () => {
  const site = (page) => ({
    ...filesOf('node_modules/agentfootprint-wasm', '/vendor'),
    '/report.js': [TYPES.js, reportingProgram(({ conditions }) => `/vendor${conditions.default.slice(1)}`)],
    '/worker.js': [TYPES.js, WORKER],
    '/page.js': [TYPES.js, page],
  });

  test('a script tag runs an agent', async () => expectReport(await reportOfSite(site(project.read('page.js')))));

  test('a Web Worker runs an agent', async () => expectReport(await reportOfSite(site(WORKER_PAGE))));
});

describe('Vite', () => {
  async function built(folder, page) {
    project.write(`${folder}/index.html`, pageOf('./page.js'));
    project.write(`${folder}/page.js`, page);
    await project.run(vite, ['build', folder]);
    return filesOf(`${folder}/dist`);
  }

  test('serves a page in development', async () => {
    const { baseURL } = await startWeatherServer();
    const url = await project.serve(vite, ['--host', '127.0.0.1', '--port', '0'], /(http:\/\/127\.0\.0\.1:\d+\/)/);
    expectReport(await reportOfPage(url, baseURL));
  });

  test('builds a page', async () => {
    const files = await built('vite-page', project.read('page.js').replace('./', '../'));
    expectReport(await reportOfSite(files));
  });

  test('builds a Web Worker', async () => {
    project.write('vite-worker/worker.js', WORKER.replace('./', '../'));
    expectReport(await reportOfSite(await built('vite-worker', WORKER_PAGE)));
  });

  test('builds /slim with core.wasm as an asset, and leaves the embedded wasm out', async () => {
    const files = await built(
      'vite-slim',
      `${weatherProgram('agentfootprint-wasm/slim')}
      import { init } from 'agentfootprint-wasm/slim';
      import wasm from 'agentfootprint-wasm/core.wasm?url';
      globalThis.report = async (baseURL) => {
        await init(wasm);
        const tokens = [];
        return { ...(await askForWeather({ baseURL, show: (token) => tokens.push(token) })), tokens };
      };`,
    );
    expectWeatherRun(await reportOfSite(files));
    const scripts = Object.values(files).filter(([type]) => type === TYPES.js);
    expect(scripts.reduce((bytes, [, content]) => bytes + content.length, 0)).toBeLessThan(200_000);
  });
});

describe.each([
  {
    name: 'webpack',
    bundle: (entry, folder, target) =>
      project.run(webpack(), [
        '--mode=production',
        '--no-optimization-minimize',
        `--target=${target}`,
        `--entry=./${entry}`,
        `--output-path=${folder}`,
        '--output-filename=bundle.js',
      ]),
    browser: 'web',
  },
  {
    name: 'esbuild',
    bundle: (entry, folder, platform) =>
      project.run(esbuild, [entry, '--bundle', '--minify', `--platform=${platform}`, `--outfile=${folder}/bundle.js`]),
    browser: 'browser',
  },
])('$name', ({ name, bundle, browser }) => {
  test('bundles a page', async () => {
    await bundle('page.js', `${name}-page`, browser);
    expectReport(await reportOfSite(filesOf(`${name}-page`), '/bundle.js'));
  });

  test('bundles a server that mixes require and import, and needs no other file', async () => {
    const { baseURL } = await startWeatherServer();
    project.write(
      'server.cjs',
      `const { Agent } = require('agentfootprint-wasm');
      const { report } = require('./report.js');
      const { imported } = require('./imported.js');
      report('${baseURL}').then((result) => console.log(JSON.stringify([result, Agent === imported])));`,
    );
    project.write('imported.js', "export { Agent as imported } from 'agentfootprint-wasm';");
    await bundle('server.cjs', `${name}-server`, 'node');

    const deployed = new Project();
    onTestFinished(() => deployed.remove());
    deployed.write('server.cjs', project.read(`${name}-server/bundle.js`));
    const [report, isShared] = JSON.parse(await deployed.run(process.execPath, ['server.cjs']));
    expectReport(report);
    expect(isShared).toBe(true);
  });
});

test('a bundle of the CommonJS build says which setting to change', async () => {
  project.write('lost.cjs', "new (require('agentfootprint-wasm').EventDispatcher)().on('*', () => {});");
  await project.run(esbuild, [
    'lost.cjs',
    '--bundle',
    '--platform=node',
    '--conditions=custom',
    '--outfile=lost/main.cjs',
  ]);
  await expect(project.run(process.execPath, ['lost/main.cjs'])).rejects.toThrow(
    'add `module` to its export conditions',
  );
});
