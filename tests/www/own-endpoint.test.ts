import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { completion, DONE, finish, sse, text, usage } from '../support/openai-server.js';
import {
  answerOn,
  askWhy,
  button,
  openFile,
  openTheRecording,
  piece,
  region,
  run,
  shows,
  SLOW,
  usePage,
} from './page.js';
import { reader, recorded } from './recordings.js';

const open = usePage();

/** Too short for the library to mask unasked. */
const KEY = 'sk-tiny-77';

/** A Chat Completions server that repeats the last window that it was told. `reply` may take a request over. */
async function startModel(reply = undefined) {
  const requests = [];
  const server = createServer(async (request, response) => {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-allow-headers', request.headers['access-control-request-headers'] ?? '');
    if (request.method === 'OPTIONS') return response.end();
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    const asked = { ...body, ...request.headers, url: request.url };
    requests.push(asked);
    response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
    if (await reply?.(asked, response)) return;
    const content = `It is ${
      JSON.stringify(body.messages)
        .match(/\d+ days/g)
        ?.at(-1) ?? 'unknown'
    }.`;
    response.end(
      body.stream ? sse(text(content), finish(), usage(1000, 100), DONE) : JSON.stringify(completion({ content }).body),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

async function openWith({ baseURL }, options) {
  const page = await open({ mayAlsoCall: [baseURL], ...options });
  await button(page, 'Your endpoint').click();
  await page.getByLabel('Base URL').fill(baseURL);
  await page.getByLabel('API key').fill(KEY);
  return page;
}

/** In the page: all that it has stored, as text. */
async function everythingStored() {
  const settled = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const values = [{ ...localStorage }, { ...sessionStorage }, document.cookie, location.href];
  for (const { name } of await indexedDB.databases()) {
    const database = await settled(indexedDB.open(name));
    for (const store of database.objectStoreNames)
      values.push(...(await settled(database.transaction(store).objectStore(store).getAll())));
  }
  return values
    .map((value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : JSON.stringify(value)))
    .join();
}

test('tokens show and the chart lights up before the reply ends, and Stop keeps the run', SLOW, async () => {
  let closed;
  const model = await startModel((_asked, response) => {
    closed = once(response, 'close');
    response.write(sse(text('Let me see')));
    return true;
  });
  const page = await openWith(model);
  await button(page, 'Run').click();
  await shows(page.getByRole('log'), 'Let me see');
  expect(await page.locator('.stage[aria-current]').allTextContents()).toEqual(['CallLLM']);
  expect(await page.locator('.stage.untaken').allTextContents()).toContain('Final');

  await button(page, 'Stop').click();
  await closed;
  await openTheRecording(page);
  await shows(page.locator('.run-head'), 'Stopped');
  await shows(region(page, 'System prompt'), 'Gift cards never expire');
});

test('a run, its search and its fork use the endpoint, and the key is stored nowhere', SLOW, async () => {
  const model = await startModel(({ stream, authorization }, response) => {
    if (stream) response.write(sse(text(`You sent ${authorization}. `)));
  });
  const page = await openWith(model);
  await page.getByLabel('$ per million tokens in').fill('2');
  await page.getByLabel('$ per million tokens out').fill('10');
  await run(page);
  expect(await answerOn(page)).toBe('You sent Bearer [REDACTED]. It is 90 days.');
  await shows(page.locator('.totals'), '1,000 in · 100 out', '$0.0030');

  await askWhy(page, '90 days');
  await page.getByLabel('The model always answers alike').check();
  expect(model.requests).toHaveLength(1);
  await button(page, 'Find the cause').click();
  await shows(region(page, 'Cause').locator('mark'), 'up to 90 days');
  await shows(page.locator('.verdict'), `${model.requests.length - 1} model calls`);
  await button(page, 'Try without it').click();
  await button(page, 'Fork and compare').click();
  await shows(region(page, 'Fork'), 'It is 30 days.');

  expect(new Set(model.requests.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${KEY}`]));
  const stored = await page.evaluate(everythingStored);
  expect(stored).toContain('It is 30 days.');
  expect(stored).not.toContain(KEY);
  await page.getByRole('link', { name: 'Playground' }).click();
  await page.reload();
  await button(page, 'Your endpoint').click();
  expect(await page.getByLabel('API key').inputValue()).toBe('');
});

test('a bad address is named, and a refusal is shown and recorded', SLOW, async () => {
  const model = await startModel((_asked, response) => response.writeHead(401).end('{"error":{"message":"Bad key."}}'));
  const page = await openWith(model, { mayLog: /status of 401/ });
  await page.getByLabel('Base URL').fill('localhost');
  await button(page, 'Run').click();
  await shows(page.getByRole('alert'), 'must start with http');

  await page.getByLabel('Base URL').fill(model.baseURL);
  await run(page);
  await openTheRecording(page);
  await shows(page.getByRole('alert').first(), 'Bad key.');
  await shows(page.locator('.run-head'), 'Failed');
});

test('each API is spoken in its own format, and a change of API clears the key', SLOW, async () => {
  const model = await startModel((_asked, response) => response.writeHead(401).end('{}'));
  const page = await openWith(model, { mayLog: /status of 401/ });
  for (const [api, expected] of Object.entries({
    anthropic: { url: '/v1/messages', 'x-api-key': KEY, 'anthropic-dangerous-direct-browser-access': 'true' },
    gemini: { url: expect.stringMatching(/^\/v1beta\/models\/gemini.*:streamGenerateContent/), 'x-goog-api-key': KEY },
    ollama: { url: '/api/chat', model: 'llama3.2' },
  })) {
    await page.getByRole('combobox', { name: 'API' }).selectOption(api);
    expect(await page.getByLabel('API key').inputValue()).toBe('');
    await page.getByLabel('Base URL').fill(new URL(model.baseURL).origin);
    await page.getByLabel('API key').fill(KEY);
    await run(page);
    expect(model.requests.at(-1)).toMatchObject(expected);
  }
});

test('a file’s wrong answer is traced to a tool result, showing progress and cost on the way', SLOW, async () => {
  const gate = new EventTarget();
  const model = await startModel(async () => void (model.requests.length === 3 && (await once(gate, 'open'))));
  const page = await open({ mayAlsoCall: [model.baseURL] });
  await openFile(page, 'wiki.bin', (await recorded(reader().build())).pack());
  await askWhy(page, '90 days');
  await page.getByLabel('Base URL').fill(model.baseURL);
  await page.getByLabel('$ per million tokens out').fill('1000');
  await page.getByLabel('The model always answers alike').check();
  await button(page, 'Find the cause').click();

  await shows(region(page, 'Search'), '2 model calls · 14 tokens in, 6 out · $0.0060', 'Budget: 60 calls');
  await expect.poll(() => model.requests.length, { timeout: 30_000 }).toBe(3);
  gate.dispatchEvent(new Event('open'));
  await shows(piece(region(page, 'Cause'), 'message:2').locator('mark'), 'Refunds are open for 90 days.');
  await shows(region(page, 'Chain of custody of message:2'), 'Call 1 asked for message:2', 'fetch_page');
  expect(new Set(model.requests.map((request) => request.model))).toEqual(new Set(['small']));

  await button(page, 'Try without it').click();
  await shows(region(page, 'Fork'), '"replace":{"message:2":"This is page 1. It was last edited in May."}');
});
