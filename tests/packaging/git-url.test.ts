import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished, test } from 'vitest';
import { Project, root } from './project.js';
import { expectWeatherRun, startWeatherServer } from './weather-server.js';

const MINUTES = 60_000;

test.runIf(existsSync(join(root, '.git')))(
  'the last commit installs from a git URL, builds itself, and runs the weather program',
  async () => {
    const project = new Project();
    onTestFinished(() => project.remove());
    const commit = (await project.run('git', ['-C', root, 'rev-parse', 'HEAD'])).trim();
    // Not the checkout's own target folder: cargo would then take the commit's build for that of the working tree.
    const env = { CARGO_TARGET_DIR: join(root, 'target/git-install') };
    await project.install([`git+${pathToFileURL(root)}#${commit}`], env);

    const { baseURL } = await startWeatherServer();
    expectWeatherRun(await project.askForWeather(baseURL));
  },
  15 * MINUTES,
);
