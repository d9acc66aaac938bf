// The weather program as a page, bundled as a user's would be.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, weatherProgram } from '../packaging/project.js';

const HTML = `<!doctype html>
<meta charset="utf-8">
<link rel="icon" href="data:,">
<button id="ask" disabled>Ask</button>
<button id="stop">Stop</button>
<output></output>
<script type="module" src="/main.js"></script>`;

const WIRING = `
const [ask, stop, output] = document.querySelectorAll('button, output');
ask.onclick = () => {
  const controller = new AbortController();
  stop.onclick = () => controller.abort();
  output.replaceChildren();
  const show = (token) => output.append(token);
  window.outcome = askForWeather({ baseURL: '/v1', show, signal: controller.signal }).then(
    (run) => ({ ...run, tokens: [...output.childNodes].map((node) => node.data) }),
    ({ name, code, message }) => ({ name, code, message }),
  );
};
ask.disabled = false;`;

export async function pageFiles({ entry, preamble = '' }) {
  const stdin = { contents: weatherProgram(entry) + preamble + WIRING, resolveDir: root };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: 'esm', write: false });
  return {
    '/': ['text/html', HTML],
    '/main.js': ['text/javascript', outputFiles[0].text],
    '/core.wasm': ['application/wasm', readFileSync(join(root, 'pkg/core.wasm'))],
  };
}
