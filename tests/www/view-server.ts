// The package's `view` command, as a child process.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CLI = fileURLToPath(new URL('../../pkg/cli.js', import.meta.url));

export async function startView(args = ['--no-open'], env = {}) {
  const child = spawn(process.execPath, [CLI, 'view', '--port', '0', '--json', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const failed = once(child, 'exit').then(([code]) => Promise.reject(new Error(`view ended with code ${code}.`)));
  const [printed] = await Promise.race([once(child.stdout, 'data'), failed]);
  const { url } = JSON.parse(printed);
  return { url, origin: new URL(url).origin, stop: () => void child.kill() };
}

/** A file, alone in a folder that lasts as long as the test. */
export function temporaryFile(name, content, options) {
  const folder = mkdtempSync(join(tmpdir(), 'viewer-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content, options);
  return join(folder, name);
}
