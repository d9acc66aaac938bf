import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectWeatherRun, startWeatherServer, TOKENS } from '../packaging/weather-server.js';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { pageFiles } from './page.js';

const SLIM = 'agentfootprint-wasm/slim';

let browser;
beforeAll(async () => (browser = await launchBrowser()), 120_000);
afterAll(() => browser?.close(), 60_000);

async function openPage(program, afterFirstToken) {
  const { origin } = await startWeatherServer({ files: await pageFiles(program), afterFirstToken });
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const [complaints, requested] = [[], new Set()];
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => requested.add(request.url().replace(origin, '')));
  await page.goto(origin);
  return { page, complaints, requested };
}

const firstTokenOn = (page) => page.locator('output', { hasText: TOKENS[0] }).waitFor();

describe.each([
  { name: 'the default entry', downloads: ['/', '/main.js'] },
  {
    name: '/slim',
    entry: SLIM,
    preamble: `import { init } from '${SLIM}'; await init('/core.wasm');`,
    downloads: ['/', '/main.js', '/core.wasm'],
  },
])('a page that uses $name', (program) => {
  test('calls the tool, shows the answer while it streams, and records both', async () => {
    // The server holds back the rest of the answer until the page shows its start.
    const { page, complaints, requested } = await openPage(program, () => firstTokenOn(page));
    await page.click('#ask');

    expectWeatherRun(await page.evaluate('window.outcome'));
    expect([...requested]).toEqual([...program.downloads, '/v1/chat/completions']);
    expect(complaints).toEqual([]);
  });

  test('closes the request on abort, and can run again', async () => {
    let closedByClient;
    const { page, complaints } = await openPage(program, (response) => (closedByClient ??= once(response, 'close')));
    await page.click('#ask');
    await firstTokenOn(page);
    await page.click('#stop');

    expect(await page.evaluate('window.outcome')).toMatchObject({ name: 'AbortError', code: 'ERR_RUN_ABORTED' });
    await closedByClient;

    await page.click('#ask');
    expectWeatherRun(await page.evaluate('window.outcome'));
    expect(complaints).toEqual([]);
  });
});
