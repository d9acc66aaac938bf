// The `view` command: the page that ships in the package, and at most one recording.

import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { messageOf } from '../host/values.js';
import { openRecording } from '../observe/open.js';
import { environment } from '../providers/http.js';
import { serve, type ServedFile } from './serve.js';

/** A browser keeps stored runs by origin, so the port stays the same from one day to the next. */
export const DEFAULT_PORT = 4680;

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** Resolves to the page's address. The server runs until the process is stopped. */
export async function startViewer(file: string | undefined, port: number | undefined): Promise<string> {
  const files = pageFiles();
  if (file !== undefined) files.set('/recording', recordingFile(file));
  const origin = await serve(files, port ?? DEFAULT_PORT).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'EADDRINUSE') throw cause;
    if (port === undefined) return serve(files, 0);
    throw new Error(`Port ${port} is in use. Choose another, or --port 0 for any.`, { cause });
  });
  return file === undefined ? `${origin}/` : `${origin}/#/run/served`;
}

function pageFiles(): Map<string, ServedFile> {
  const page = new URL('www/', import.meta.url);
  if (!existsSync(page)) throw new Error('This build of the package has no page. In a clone, use `npm run www`.');
  const read = (name: string): ServedFile => ({
    body: readFileSync(new URL(name, page)),
    headers: { 'content-type': MEDIA_TYPES[extname(name)] ?? 'text/plain; charset=utf-8' },
  });
  return new Map([
    ['/', read('index.html')],
    ['/full.wasm', read('../full.wasm')],
    ...readdirSync(page).map((name) => [`/${name}`, read(name)] as const),
  ]);
}

function recordingFile(file: string): ServedFile {
  try {
    const body = readFileSync(file);
    openRecording(body);
    const name = encodeURIComponent(basename(file));
    return { body, headers: { 'content-type': 'application/octet-stream', 'x-file-name': name } };
  } catch (cause) {
    throw new Error(`${file}: ${messageOf(cause)}`, { cause });
  }
}

export function openInBrowser(url: string): void {
  const openers: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };
  const opener = environment('BROWSER') ?? openers[process.platform] ?? 'xdg-open';
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => process.stderr.write('No browser could be started. Open the address yourself.\n'))
    .unref();
}
