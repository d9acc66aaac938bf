// Running other programs from the project's root.

import { spawn, spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Runs a command with its output shown, and throws if it fails. */
export function run(command, args, options = {}) {
  // Its output goes to stderr, so that `npm pack` prints only the tarball's name.
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed${error ? `: ${error.message}` : ''}`);
}

/** Runs a script's last command, whose output and exit code become the script's own. */
export function handOver(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) throw error;
  process.exitCode = status ?? 1;
}

/** Runs a command with its output shown, and resolves to that output and whether it succeeded. */
export function watch(command, args, env = {}) {
  const child = spawn(command, args, { cwd: root, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 2] });
  let printed = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    printed += text;
    process.stdout.write(text);
  });
  child.on('error', (error) => console.error(error.message));
  return new Promise((resolve) => child.on('close', (status) => resolve({ ok: status === 0, printed })));
}

/** What a command prints, or undefined if it fails. */
export function output(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/** The full path of the first of these programs that is on the PATH. */
export function which(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}
