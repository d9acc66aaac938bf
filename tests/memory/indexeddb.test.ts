import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { IndexedDbStore } from 'agentfootprint-wasm/memory';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { checksFor } from './store-checks.js';
import { STORED } from './stored.ts';

const PROGRAM = `
import * as library from 'agentfootprint-wasm';
import { checksFor } from './store-checks.js';

const { Agent, defineMemory, IndexedDbStore, InMemoryStore, mock } = library;
window.library = library;
window.check = (name) => checksFor({ runs: 10 }).get(name)(() => new IndexedDbStore('checks'));
window.checkInMemory = (name) => checksFor({ runs: 10, isShared: false }).get(name)(() => new InMemoryStore());
window.chat = (message) => {
  const memory = defineMemory({ id: 'facts', type: 'semantic', strategy: { kind: 'extract', extractor: 'pattern' }, store: new IndexedDbStore() });
  const provider = mock({ respond: ({ systemPrompt }) => systemPrompt || 'nothing' });
  return Agent.create({ provider, model: 'm' }).memory(memory).build().run({ message, identity: { conversationId: 'c' } });
};`;

let browser, server, page;
beforeAll(async () => {
  const stdin = { contents: PROGRAM, resolveDir: import.meta.dirname };
  const script = (await build({ stdin, bundle: true, format: 'esm', write: false })).outputFiles[0].text;
  server = createServer(({ url }, response) => {
    response.setHeader('content-type', url === '/main.js' ? 'text/javascript' : 'text/html');
    response.end(url === '/main.js' ? script : '<meta charset="utf-8"><script type="module" src="/main.js"></script>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  browser = await launchBrowser();
  page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}`);
}, 120_000);
afterAll(() => (server.close(), browser?.close()), 60_000);

const NAMES = [...checksFor().keys()];
test.each(NAMES)('in Chromium, IndexedDbStore %s', (name) => page.evaluate((name) => window.check(name), name), 60_000);
test.each(NAMES)('in Chromium, InMemoryStore %s', (name) => page.evaluate((name) => window.checkInMemory(name), name));

test('a memory survives a reload', async () => {
  expect(await page.evaluate(() => window.chat('My name is Ada.'))).toBe('nothing');
  await page.reload();
  expect(await page.evaluate(() => window.chat('Who am I?'))).toContain('- user.name: Ada');
});

test('it reads format 1', async () => {
  const tables = JSON.parse(readFileSync(new URL('../fixtures/memory-v1.indexeddb.json', import.meta.url), 'utf8'));
  const read = await page.evaluate(async (tables) => {
    const request = indexedDB.open('old', 1);
    request.onupgradeneeded = () => {
      for (const { name, keyPath, indexes, rows } of tables) {
        const table = request.result.createObjectStore(name, { keyPath });
        for (const index of indexes) table.createIndex(...index);
        for (const [value, key] of rows)
          table.put(value.vector ? { ...value, vector: Float64Array.from(value.vector) } : value, key);
      }
    };
    await new Promise((resolve) => (request.onsuccess = resolve));
    request.result.close();
    const [store, identity] = [new window.library.IndexedDbStore('old'), { conversationId: 'c' }];
    const [{ entry, score }] = await store.search(identity, [3, 4]);
    const rest = { seen: await store.seen(identity, 's'), feedback: await store.getFeedback(identity, 'doc') };
    return { ...(await store.list(identity)), hit: [entry.id, score], ...rest };
  }, tables);
  expect(read).toEqual(STORED);
});

test("it says so if the database is a run store's", async () => {
  const message = await page.evaluate(async () => {
    await new window.library.IndexedDbRunStore('app').list();
    return new window.library.IndexedDbStore('app').list({ conversationId: 'c' }).catch((error) => error.message);
  });
  expect(message).toMatch(/another store's/);
});

test('in Node it names the alternative', () => expect(() => new IndexedDbStore()).toThrow('SqliteStore'));
