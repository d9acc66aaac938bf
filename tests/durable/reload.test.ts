import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { startWeatherServer } from '../packaging/weather-server.js';
import { unbroken } from './office.js';

// localStorage is the world, since it outlives the page and is written at once.
const PROGRAM = `
import { IndexedDbRunStore } from 'agentfootprint-wasm/durable';
import { finish } from './office.js';

window.store = new IndexedDbRunStore('runs');
window.acts = () => JSON.parse(localStorage.acts ?? '[]');
/** Resolves to the answer, or to null once the run hangs at its nth wait. */
window.advance = (key, hangsAt = Infinity) => new Promise((resolve, reject) => {
  let waits = 0;
  const wait = () => ++waits >= hangsAt && new Promise(() => resolve(null));
  const act = async (id) => (await wait(), (localStorage.acts = JSON.stringify([...acts(), id])), wait());
  finish({ act, think: wait, has: (id) => acts().includes(id) }, 'job', { durable: { store, key } }).then(resolve, reject);
});`;

let browser, script;
beforeAll(async () => {
  const stdin = { contents: PROGRAM, resolveDir: import.meta.dirname };
  script = (await build({ stdin, bundle: true, format: 'esm', write: false })).outputFiles[0].text;
  browser = await launchBrowser();
}, 120_000);
afterAll(() => browser?.close(), 60_000);

async function openTabs(count) {
  const html = '<link rel="icon" href="data:,"><script type="module" src="/main.js"></script>';
  const { origin } = await startWeatherServer({
    files: { '/': ['text/html', html], '/main.js': ['text/javascript', script] },
  });
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  const tabs = await Promise.all(Array.from({ length: count }, () => context.newPage()));
  await Promise.all(tabs.map((tab) => tab.goto(origin)));
  return tabs;
}

test('a run goes on across reloads of its page, with no side effect twice', { timeout: 120_000 }, async () => {
  const [page] = await openTabs(1);
  let [answer, reloads] = [null, 0];
  for (; answer === null; reloads++) {
    await page.reload();
    answer = await page.evaluate(`advance('k', ${2 + (reloads % 4)})`);
  }
  expect(reloads).toBeGreaterThan(8);
  expect({ answer, acts: (await page.evaluate('acts()')).sort() }).toEqual(await unbroken('job'));
  expect(await page.evaluate('store.list()')).toEqual([
    { key: 'k', status: 'finished', updatedAt: expect.any(Number) },
  ]);
});

test('one tab at a time has a key, and runs can be listed and deleted', async () => {
  const [first, second] = await openTabs(2);
  const codeOf = (code) => second.evaluate(`${code}.catch((error) => error.code)`);
  await first.evaluate("advance('a', 1)");
  expect(await codeOf("advance('a')")).toBe('ERR_RUN_CLAIMED');
  expect(await codeOf("store.delete('a')")).toBe('ERR_RUN_CLAIMED');
  await second.evaluate("advance('a b')");
  expect(await second.evaluate('store.list()')).toMatchObject([
    { key: 'a', status: 'unfinished' },
    { key: 'a b', status: 'finished' },
  ]);

  await first.close();
  await second.evaluate("store.delete('a')");
  expect(await second.evaluate('store.list()')).toMatchObject([{ key: 'a b' }]);
});
