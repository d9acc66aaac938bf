// The test suites. Each resolves to whether its runner succeeded, and to the tests that it counted.

import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { installBrowser, installPackagingTools, installRecentNode, installRedis } from './setup.js';
import { root, watch } from './shell.js';

export const SUITES = {
  native: () => rust('cargo', ['test', '--locked', '--no-fail-fast', '--features', 'typescript']),
  'wasm-node': () => wasmPack(['--node']),
  'wasm-chrome': wasmInChrome,
  typescript() {
    installRedis();
    return vitest(['--exclude', 'tests/packaging/**'], { CHROME_BIN: installBrowser().browser });
  },
  // Apart from the rest, because installing from git compiles the crate and would starve them.
  packaging() {
    installPackagingTools();
    installRecentNode();
    return vitest(['tests/packaging/'], { CHROME_BIN: installBrowser().browser });
  },
};

async function rust(command, args, env) {
  const { ok, printed } = await watch(command, args, env);
  const summary = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored/gm;
  const binaries = [...stripVTControlCharacters(printed).matchAll(summary)];
  const sum = (column) => binaries.reduce((total, counts) => total + Number(counts[column]), 0);
  return { ok, passed: sum(1), failed: sum(2), skipped: sum(3) };
}

function wasmPack(options, env) {
  const args = ['test', ...options, '--mode', 'no-install', '--locked', '--test', 'wasm'];
  return rust('wasm-pack', args, { WASM_BINDGEN_TEST_TIMEOUT: '120', ...env });
}

function wasmInChrome() {
  const { browser, driver } = installBrowser();
  const { args } = JSON.parse(readFileSync(join(root, 'webdriver.json'), 'utf8'))['goog:chromeOptions'];
  // The test runner adds --headless and --no-sandbox itself.
  const capabilities = join(root, 'target/webdriver.json');
  writeFileSync(capabilities, JSON.stringify({ 'goog:chromeOptions': { args, binary: browser } }));
  return wasmPack(['--headless', '--chrome', '--chromedriver', driver], {
    WASM_BINDGEN_USE_BROWSER: '1',
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
  });
}

async function vitest(options, env) {
  const file = join(root, `target/vitest-${process.pid}.json`);
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
  const { ok } = await watch('vitest', ['run', ...reporters, ...options], env);
  const files = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).testResults : [];
  rmSync(file, { force: true });

  const hasFailed = ({ status }) => status === 'failed';
  const tests = files.flatMap(({ assertionResults }) => assertionResults);
  const [passed, failed] = [tests.filter(({ status }) => status === 'passed').length, tests.filter(hasFailed).length];
  const crashedFiles = files.filter((result) => hasFailed(result) && !result.assertionResults.some(hasFailed));
  return { ok, passed, failed: failed + crashedFiles.length, skipped: tests.length - passed - failed };
}
