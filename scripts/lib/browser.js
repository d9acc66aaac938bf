// Headless Chromium, for tests and benchmarks.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { installBrowser } from './setup.js';
import { root } from './shell.js';

export function launchBrowser() {
  const { args } = JSON.parse(readFileSync(join(root, 'webdriver.json'), 'utf8'))['goog:chromeOptions'];
  return chromium.launch({ executablePath: process.env.CHROME_BIN ?? installBrowser().browser, args });
}
