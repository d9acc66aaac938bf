// Times the viewer on a recording of 1,000 model calls: opening it, and scrubbing through it.
// Usage: node bench/viewer.js [rounds]

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, defineTool, mock, recordRun } from '../pkg/index.js';
import { launchBrowser } from '../scripts/lib/browser.js';
import { root } from '../scripts/lib/shell.js';
import { median } from './harness/median.js';
import { createWriter } from './scenario/text.js';

/* global document, requestAnimationFrame, HTMLInputElement, MutationObserver */

const CALLS = 1000;
const FRAMES = 200;

async function record() {
  const { passage } = createWriter('ascii');
  let made = 0;
  const respond = () => (++made < CALLS ? { toolCalls: [{ id: `c${made}`, name: 'read', args: { made } }] } : 'Done.');
  const pricingTable = { name: 'flat', pricePerToken: () => 1e-6 };
  const agent = Agent.create({ provider: mock({ respond }), model: 'any', maxIterations: CALLS, pricingTable })
    .system(passage(2000))
    .tool(defineTool({ name: 'read', description: 'Reads a page.', execute: () => passage(1000) }))
    .build();
  const recorder = recordRun(agent);
  await agent.run('Read everything.');
  return recorder.pack();
}

/** In the page: the ms from the choice of a file to the first frame with the viewer, and with the last call's pieces. */
async function timeOpening() {
  const framed = (selector) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
  const chosen = new Promise((resolve) => document.addEventListener('change', () => resolve(performance.now()), true));
  const [start, viewer, pieces] = await Promise.all([chosen, framed('.timeline li'), framed('.piece')]);
  return { viewer: viewer - start, pieces: pieces - start };
}

/** In the page: moves the slider across the whole run, once in each frame, and gives the ms between frames. */
async function timeScrubbing(frames) {
  const slider = document.querySelector('[type=range]');
  const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value');
  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
  const gaps = [];
  for (let [frame, last] = [0, await nextFrame()]; frame < frames; frame++) {
    set.call(slider, Math.round((frame * slider.max) / (frames - 1)));
    slider.dispatchEvent(new Event('input', { bubbles: true }));
    const now = await nextFrame();
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}

async function round(browser, url, file) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url);
  await page.getByRole('heading', { name: 'Playground' }).waitFor();
  const opening = page.evaluate(timeOpening);
  await page.locator('[type=file]').setInputFiles(file);
  const { viewer, pieces } = await opening;
  await page.getByText('Model call 1,000 of 1,000').waitFor();
  const figures = { 'Open, to the viewer': viewer, 'Open, to the last call’s pieces': pieces };
  for (const tab of ['Details', 'State', 'Events']) {
    await page.getByRole('tab', { name: tab }).click();
    const gaps = (await page.evaluate(timeScrubbing, FRAMES)).sort((a, b) => a - b);
    figures[`Frame with ${tab}, median`] = median(gaps);
    figures[`Frame with ${tab}, 95th percentile`] = gaps[Math.floor(0.95 * FRAMES)];
  }
  await page.close();
  return figures;
}

const folder = mkdtempSync(join(tmpdir(), 'viewer-bench-'));
const server = spawn(process.execPath, [join(root, 'pkg/cli.js'), 'view', '--port', '0', '--no-open', '--json']);
const printed = once(server.stdout, 'data');
const browser = await launchBrowser();
try {
  const [file, bytes, { url }] = [join(folder, 'long.bin'), await record(), JSON.parse(await printed)];
  writeFileSync(file, bytes);
  const rounds = [];
  while (rounds.length < Number(process.argv[2] ?? 5)) rounds.push(await round(browser, url, file));

  console.log(`Chromium ${browser.version()}, ${cpus()[0]?.model}, ${availableParallelism()} cores`);
  console.log(`${CALLS} model calls in ${(bytes.length / 1e6).toFixed(1)} MB; wall ms over ${rounds.length} rounds\n`);
  console.log('| Figure | Median | Least | Most |\n| --- | ---: | ---: | ---: |');
  for (const name of Object.keys(rounds[0])) {
    const all = rounds.map((figures) => figures[name]);
    console.log(`| ${name} | ${[median(all), Math.min(...all), Math.max(...all)].map(Math.round).join(' | ')} |`);
  }
} finally {
  await browser.close();
  server.kill();
  rmSync(folder, { recursive: true });
}
