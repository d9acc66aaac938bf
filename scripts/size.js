// What a browser downloads for a minimal OpenAI agent. It fails if `/slim` is over its budget.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { setUpAndBuild } from './lib/ready.js';
import { root } from './lib/shell.js';

const KB = 1000;
const BUDGET = 300 * KB;

const PROGRAM = `
const weather = defineTool({
  name: 'get_weather',
  description: 'The weather in a city.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: ({ city }) => 'Sunny in ' + city,
});
const agent = Agent.create({ provider: openai({ baseURL: '/v1' }), model: 'gpt-4o-mini' }).tool(weather).build();
console.log(await agent.run({ message: 'Weather in Paris?' }));`;

const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;
const print = (label, bytes) => console.log(`  ${label.padEnd(28)}${(bytes / KB).toFixed(1).padStart(6)} KB`);

async function bundledSize(preamble) {
  const { build } = await import('esbuild');
  const stdin = { contents: preamble + PROGRAM, resolveDir: root };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: 'esm', write: false });
  return gzipped(outputFiles[0].contents);
}

await setUpAndBuild();
const script = await bundledSize(
  "import { Agent, defineTool, init, openai } from 'agentfootprint-wasm/slim'; await init('/core.wasm');",
);
const wasm = gzipped(readFileSync(join(root, 'pkg/core.wasm')));
const embedded = await bundledSize("import { Agent, defineTool, openai } from 'agentfootprint-wasm';");

console.log('Download for a minimal OpenAI agent, minified and gzipped:');
print('/slim: JavaScript', script);
print('/slim: core.wasm', wasm);
print('/slim: total', script + wasm);
print('/slim: budget', BUDGET);
print('default entry, wasm embedded', embedded);

if (script + wasm > BUDGET) {
  console.error('/slim is over its budget.');
  process.exitCode = 1;
}
