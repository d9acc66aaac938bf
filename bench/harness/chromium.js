import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { build } from 'esbuild';
import { launchBrowser } from '../../scripts/lib/browser.js';

/** Bundles `program`, whose imports are relative to `bench/`, and gives what its `window.measure` resolves to. */
export async function inChromium(program) {
  const stdin = { contents: program, resolveDir: join(import.meta.dirname, '..') };
  const { outputFiles } = await build({ stdin, bundle: true, write: false });
  const server = createServer((_, response) => response.end('<!doctype html>')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}`);
    await page.addScriptTag({ content: outputFiles[0].text });
    return await page.evaluate('measure()');
  } finally {
    await browser.close();
    server.close();
  }
}
