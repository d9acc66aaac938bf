// The tarball in a Next.js application.

import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { installPackagingTools } from '../../scripts/lib/setup.js';
import { PATIENCE, Project } from './project.js';
import { expectReport, reportingProgram } from './subpaths.js';
import { startWeatherServer } from './weather-server.js';

vi.setConfig({ testTimeout: PATIENCE, hookTimeout: PATIENCE });

const RUNTIMES = ['nodejs', 'edge'];

const routeFor = (runtime) => `
  import { report } from '../../report.js';
  export const runtime = '${runtime}';
  export const POST = async (request) => Response.json(await report(await request.text()));`;

const tools = installPackagingTools();
const next = join(tools, 'node_modules/.bin/next');
const project = new Project(tools);
beforeAll(async () => {
  await project.installTarball();
  // As in an application from create-next-app.
  project.write('package.json', JSON.stringify({ ...JSON.parse(project.read('package.json')), type: undefined }));
  project.write('report.js', reportingProgram());
  for (const runtime of RUNTIMES) project.write(`app/${runtime}/route.js`, routeFor(runtime));
  project.write('app/layout.js', 'export default ({ children }) => <html><body>{children}</body></html>;');
  project.write('app/page.js', 'export default () => <p>Weather</p>;');
});
afterAll(() => project.remove());

test.each(['--turbopack', '--webpack'])(
  'routes built with %s run an agent, in Node and at the edge',
  async (bundler) => {
    await project.run(next, ['build', bundler]);
    const origin = await project.serve(
      next,
      ['start', '--hostname=127.0.0.1', '--port=0'],
      /(http:\/\/127\.0\.0\.1:\d+)[^]*Ready/,
    );
    const { baseURL } = await startWeatherServer();
    for (const runtime of RUNTIMES) {
      const response = await fetch(`${origin}/${runtime}`, { method: 'POST', body: baseURL });
      expect(response.status, runtime).toBe(200);
      expectReport(await response.json());
    }
  },
);
