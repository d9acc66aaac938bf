// A user's project: an empty folder into which the package is installed.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { onTestFinished } from 'vitest';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Generous, because the install from git compiles Rust meanwhile. */
export const PATIENCE = 10 * 60_000;

const ENV = {
  // The developer's own key has no business in these runs.
  OPENAI_API_KEY: '',
  // Vitest sets these, and other tools would take them for the user's.
  NODE_ENV: undefined,
  VITEST: undefined,
  DO_NOT_TRACK: '1',
  DENO_NO_UPDATE_CHECK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner looks for a newer version.
  WRANGLER_HIDE_BANNER: 'true',
  NO_COLOR: '1',
};

export const sourceOf = (file) => readFileSync(new URL(file, import.meta.url), 'utf8');

/** The weather program as JavaScript, with all its imports from `entry` if one is given. */
export function weatherProgram(entry = undefined) {
  const { code } = transformSync(sourceOf('weather-program.ts'), { loader: 'ts' });
  return entry ? code.replaceAll(/"agentfootprint-wasm[^"]*"/g, `"${entry}"`) : code;
}

export class Project {
  readonly folder: string;

  /** @param parent The project can import what is installed in this folder. */
  constructor(parent = tmpdir()) {
    this.folder = mkdtempSync(join(parent, 'agentfootprint-user-'));
    this.write('package.json', '{ "type": "module" }');
  }

  /** Where the package is installed. */
  get installed() {
    return join(this.folder, 'node_modules', manifest.name);
  }

  write(file, text) {
    const path = join(this.folder, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }

  read(file) {
    return readFileSync(join(this.folder, file), 'utf8');
  }

  /** Resolves to what the command printed. */
  async run(command, args, env = {}) {
    const options = { cwd: this.folder, env: { ...process.env, ...ENV, ...env } };
    const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
      throw new Error(error.message + error.stdout, { cause: error });
    });
    return stdout;
  }

  /** Starts a server that lasts as long as the test, and resolves to what `ready` captures of its output. */
  serve(command, args, ready: RegExp): Promise<string> {
    const server = spawn(command, args, { cwd: this.folder, env: { ...process.env, ...ENV } });
    const ended = once(server, 'exit');
    onTestFinished(async () => {
      server.kill();
      await ended;
    });
    return new Promise((resolve, reject) => {
      let printed = '';
      for (const output of [server.stdout, server.stderr]) {
        output.setEncoding('utf8').on('data', (text) => {
          const match = ready.exec((printed += text));
          if (match) resolve(match[1]);
        });
      }
      ended.then(() => reject(new Error(`${command} ended: ${printed}`)), reject);
    });
  }

  /** Packs the checkout and installs the tarball, with these other packages at the versions that the checkout uses. */
  async installTarball(others = []) {
    await this.run('npm', ['pack', '--ignore-scripts', root]);
    await this.install([this.tarball, ...others.map((name) => `${name}@${manifest.devDependencies[name]}`)]);
  }

  get tarball() {
    return join(this.folder, `${manifest.name}-${manifest.version}.tgz`);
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
