import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { reader, recorded } from './recordings.js';
import { CLI, startView, temporaryFile } from './view-server.js';

const bytes = (await recorded(reader().build())).pack();

async function serving(args, env) {
  const server = await startView(args, env);
  onTestFinished(server.stop);
  const { port } = new URL(server.url);
  const ask = async (path, options) => {
    const [response] = await once(request({ host: '127.0.0.1', port, path, ...options }).end(), 'response');
    return { status: response.statusCode, body: Buffer.concat(await response.toArray()) };
  };
  return { ...server, port, ask };
}

test('it serves the page, the wasm and the one file, and nothing else', async () => {
  const file = temporaryFile('run.bin', bytes);
  writeFileSync(join(dirname(file), 'other.bin'), bytes);
  const { ask } = await serving([file, '--no-open']);
  expect((await ask('/recording')).body.equals(bytes)).toBe(true);
  expect(String((await ask('/?a=b')).body)).toContain("default-src 'none'");
  expect(WebAssembly.validate((await ask('/full.wasm')).body)).toBe(true);
  for (const path of ['/other.bin', `/${basename(file)}`, '/cli.js', '/../cli.js', '/%2e%2e/cli.js', '//', '/%'])
    expect((await ask(path)).status, path).toBe(404);
  expect((await ask('/recording', { method: 'PUT' })).status).toBe(405);
});

test('it answers only under its own name', async () => {
  const { ask, port } = await serving([temporaryFile('run.bin', bytes), '--no-open']);
  const statusFor = async (host) => (await ask('/recording', { headers: { host } })).status;
  expect(await statusFor(`localhost:${port}`)).toBe(200);
  for (const host of [
    `site.test:${port}`,
    `localhost.site.test:${port}`,
    `127.0.0.1:${port}@site.test`,
    'localhost:1',
    'localhost',
  ])
    expect(await statusFor(host), host).toBe(403);
});

// Only Linux gives all of 127.0.0.0/8 to loopback. A server that listened on every address would answer there.
test.runIf(process.platform === 'linux')('it listens on 127.0.0.1 alone', async () => {
  const { port } = await serving();
  await expect(once(connect(port, '127.0.0.2'), 'connect')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});

test.skipIf(process.platform === 'win32')('it hands its address to the program in BROWSER', async () => {
  const browser = temporaryFile('browser', '#!/bin/sh\necho "$1" > "$0.part" && mv "$0.part" "$0.url"\n', {
    mode: 0o755,
  });
  const { url } = await serving([], { BROWSER: browser });
  await expect.poll(() => existsSync(`${browser}.url`), { timeout: 20_000 }).toBe(true);
  expect(readFileSync(`${browser}.url`, 'utf8')).toBe(`${url}\n`);
});

test('it names what is wrong with its arguments, and starts no server', async () => {
  const { port } = await serving();
  const cases = [
    [[temporaryFile('cut.bin', bytes.subarray(0, 99))], /cut\.bin: .*truncated/],
    [['absent.json'], /absent\.json: ENOENT/],
    [['a', 'b'], /view takes 1 file/],
    [['--port', '70000'], /--port needs a whole number/],
    [['--port', port], /is in use/],
    [['--call', '1'], /view does not take --call/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = spawnSync(process.execPath, [CLI, 'view', '--no-open', ...args], { encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  }
});

test('the page holds no copy of the wasm, and the library none of the page’s libraries', () => {
  const textsIn = (folder) =>
    readdirSync(folder)
      .filter((name) => name.includes('.'))
      .map((name) => [name, readFileSync(join(folder, name), 'latin1')]);
  const named = (files, pattern) => files.filter(([, text]) => pattern.test(text)).map(([name]) => name);
  const [library, page] = [textsIn(dirname(CLI)), textsIn(join(dirname(CLI), 'www'))];
  const [wasm, viewerLibrary] = [/^\0asm|AGFzbQ/, /react-flow__|react\.dev|node_modules\/(react|idb|@xyflow|@dagrejs)/];
  expect(named(library, wasm)).toContain('full.wasm');
  expect(named(page, wasm)).toEqual([]);
  expect(named(page, viewerLibrary)).not.toEqual([]);
  expect(named(library, viewerLibrary)).toEqual([]);
});
