// The tarball in Cloudflare's runtime, bundled by Wrangler as for a deployment.

import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { installPackagingTools, installRecentNode } from '../../scripts/lib/setup.js';
import { PATIENCE, Project } from './project.js';
import { expectReport, reportingProgram } from './subpaths.js';
import { startWeatherServer } from './weather-server.js';

vi.setConfig({ testTimeout: PATIENCE, hookTimeout: PATIENCE });

const DATE = '2026-01-01';

const tools = installPackagingTools();
const wrangler = join(tools, 'node_modules/.bin/wrangler');
// The program itself, because the script in .bin would leave it running when it is ended.
const workerd = createRequire(join(tools, 'package.json'))('workerd').default;

const project = new Project();
let modules;
beforeAll(async () => {
  await project.installTarball();
  project.write('report.js', reportingProgram());
  project.write(
    'worker.js',
    `import { report } from './report.js';
    export default {
      async fetch(request) {
        return Response.json({ ...(await report(await request.text())), registry: typeof FinalizationRegistry });
      },
    };`,
  );
  const deploy = [
    'deploy',
    'worker.js',
    '--dry-run',
    '--name=weather',
    `--compatibility-date=${DATE}`,
    '--outdir=dist',
  ];
  await project.run(installRecentNode(), [wrangler, ...deploy], { XDG_CONFIG_HOME: project.folder });
  modules = ['worker.js', ...readdirSync(join(project.folder, 'dist')).filter((file) => file.includes('.wasm'))];
});
afterAll(() => project.remove());

/** Serves the bundle, which may reach this machine only. */
async function startWorker(date) {
  const embed = (file) => `(name = "${file}", ${file.endsWith('.js') ? 'esModule' : 'wasm'} = embed "dist/${file}")`;
  project.write(
    'config.capnp',
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (modules = [${modules.map(embed).join(', ')}], compatibilityDate = "${date}")),
        (name = "internet", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`,
  );
  const port = await project.serve(workerd, ['serve', 'config.capnp', '--control-fd=1'], /"port":(\d+)\D/);
  return `http://127.0.0.1:${port}`;
}

test.each([
  [DATE, 'function'],
  ['2024-01-01', 'undefined'],
])('a Worker dated %s, whose FinalizationRegistry is %s, serves overlapping requests', async (date, registry) => {
  const origin = await startWorker(date);
  // No answer goes on until all have begun.
  const waiting = [];
  const afterFirstToken = () => new Promise((go) => waiting.push(go) === 3 && waiting.forEach((each) => each()));
  const { baseURL } = await startWeatherServer({ afterFirstToken });
  const ask = async () => (await fetch(origin, { method: 'POST', body: baseURL })).json();
  for (const report of await Promise.all([ask(), ask(), ask()])) {
    expectReport(report);
    expect(report.registry).toBe(registry);
  }
});

test('the whole library takes under 1 MiB of a Worker, compressed', () => {
  const sizes = modules.map((file) => gzipSync(readFileSync(join(project.folder, 'dist', file))).length);
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(2 ** 20);
});
