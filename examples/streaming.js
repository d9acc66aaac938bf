// One agent serves two runs at once. Each has a handle, with its own stream of text and its own abort.

import { Agent, mock } from 'agentfootprint-wasm';

const agent = Agent.create({ provider: mock({ reply: 'One word at a time.' }), model: 'scripted' }).build();

const [kept, dropped] = [agent.start('Go on.'), agent.start('Never mind.')];
dropped.on('agentfootprint.stream.token', () => dropped.abort());

for await (const text of kept.textStream) process.stdout.write(`[${text}]`);
await dropped.result.catch((error) => console.log(`\n${error.code} after "${error.partialText}"`));

// It prints:
// [One ][word ][at ][a ][time.]
// ERR_RUN_ABORTED after "One "
