// A user's project: an empty folder into which the package is installed.

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const sourceOf = (file) => readFileSync(new URL(file, import.meta.url), 'utf8');

/** The weather program as JavaScript, with all its imports from `entry` if one is given. */
export function weatherProgram(entry = undefined) {
  const { code } = transformSync(sourceOf('weather-program.ts'), { loader: 'ts' });
  return entry ? code.replaceAll(/"agentfootprint-wasm[^"]*"/g, `"${entry}"`) : code;
}

export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), 'agentfootprint-user-'));

  constructor() {
    this.write('package.json', '{ "type": "module" }');
  }

  write(file, text) {
    writeFileSync(join(this.folder, file), text);
  }

  /** Resolves to what the command printed. */
  async run(command, args, env = {}) {
    // The developer's own key has no business in these runs.
    const options = { cwd: this.folder, env: { ...process.env, OPENAI_API_KEY: '', ...env } };
    const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
      throw new Error(error.message + error.stdout, { cause: error });
    });
    return stdout;
  }

  install(packages, env = {}) {
    return this.run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...packages], env);
  }

  /** Runs a module in a new Node process, and resolves to the JSON that it printed. */
  async evaluate(source) {
    this.write('main.js', source);
    return JSON.parse(await this.run(process.execPath, ['main.js']));
  }

  askForWeather(baseURL, { entry = undefined, preamble = '' } = {}) {
    return this.evaluate(`${weatherProgram(entry)}
      ${preamble}
      const tokens = [];
      const run = await askForWeather({ baseURL: '${baseURL}', show: (token) => tokens.push(token) });
      console.log(JSON.stringify({ ...run, tokens }));`);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
