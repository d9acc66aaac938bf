// The entry point that embeds no wasm. In a browser, give `init` the URL of the file.

import { readFileSync } from 'node:fs';
import { Agent, init, mock } from 'agentfootprint-wasm/slim';

await init(readFileSync(new URL(import.meta.resolve('agentfootprint-wasm/core.wasm'))));
console.log(await Agent.create({ provider: mock(), model: 'scripted' }).build().run('Hello'));

// It prints:
// echo: Hello
