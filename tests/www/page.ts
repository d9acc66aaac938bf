// The shipped page in Chromium, and what a person does with it.

import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { startView } from './view-server.js';

export const SLOW = { timeout: 120_000 };

/** Gives a function that opens the page. The test then fails on any console message, or request to another origin. */
export function usePage() {
  let browser, server;
  beforeAll(async () => void ([browser, server] = await Promise.all([launchBrowser(), startView()])), 120_000);
  afterAll(() => {
    server?.stop();
    return browser?.close();
  }, 60_000);

  return async ({ url = server.url, mayAlsoCall = [], mayLog = /^$/, before = undefined, ...options } = {}) => {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
    const page = await context.newPage();
    const complaints = [];
    const allowed = [url, ...mayAlsoCall].map((address) => new URL(address).origin);
    context.on('console', (message) => mayLog.test(message.text()) || complaints.push(message.text()));
    context.on('weberror', (error) => complaints.push(error.error().message));
    context.on(
      'request',
      (request) => allowed.includes(new URL(request.url()).origin) || complaints.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(complaints).toEqual([]);
    });
    await before?.(page);
    await page.goto(url);
    return page;
  };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const piece = (scope, id) => scope.getByRole('article', { name: id, exact: true });
export const showTab = (page, name) => page.getByRole('tab', { name }).click();
export const storedRuns = (page) => page.getByRole('list', { name: 'Runs' }).getByRole('link');
export const answerOn = (page) => region(page, 'Answer').locator('.text').textContent();

/** Waits until the element's text holds each of these. */
export async function shows(locator, ...texts) {
  for (const text of texts) await expect.poll(() => locator.textContent(), { timeout: 30_000 }).toContain(text);
}

export const chooseScenario = (page, name) => page.getByRole('button', { name: new RegExp(`^${name}`) }).click();
const recordingLink = (page) => page.getByRole('link', { name: 'Open the recording' });

export async function run(page) {
  const earlier = await recordingLink(page).evaluateAll((links) => links[0]?.getAttribute('href'));
  await button(page, 'Run').click();
  await recordingLink(page)
    .and(page.locator(`:not([href="${earlier}"])`))
    .waitFor();
}

export async function openTheRecording(page) {
  await recordingLink(page).click();
  await page.getByRole('slider', { name: 'Step' }).waitFor();
}

export async function chooseFile(page, name, content) {
  await page.locator('[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
}

export async function openFile(page, name, content) {
  await chooseFile(page, name, content);
  await page.locator('.run-link[aria-current=true]', { hasText: name }).waitFor({ state: 'attached' });
}

/** Drags the mouse over words of the answer, and presses the button that appears. */
export async function askWhy(page, words) {
  const text = region(page, 'Answer').locator('.text');
  await text.scrollIntoViewIfNeeded();
  const [from, to] = await text.evaluate(({ firstChild }, words) => {
    const [range, start] = [new Range(), firstChild.data.indexOf(words)];
    range.setStart(firstChild, start);
    range.setEnd(firstChild, start + words.length);
    const lines = [...range.getClientRects()];
    return [lines[0].toJSON(), lines.at(-1).toJSON()];
  }, words);
  await page.mouse.move(from.left + 1, from.top + from.height / 2);
  await page.mouse.down();
  await page.mouse.move(to.right - 1, to.top + to.height / 2, { steps: 2 });
  await page.mouse.up();
  await button(page, 'Why?').click();
}
