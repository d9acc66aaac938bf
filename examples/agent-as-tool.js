// One agent is another's tool, within the same run.

import { Agent, mock } from 'agentfootprint-wasm';

const researcher = Agent.create({ provider: mock({ reply: 'Founded in 1070.' }), model: 'small' }).build();

const ask = { id: 'call-1', name: 'research', args: { message: 'How old is Bergen?' } };
const respond = ({ messages }) => (messages.length === 1 ? { toolCalls: [ask] } : `Bergen. ${messages.at(-1).content}`);
const writer = Agent.create({ provider: mock({ respond }), model: 'large' })
  .tool(researcher.asTool({ name: 'research', description: 'Looks a fact up.' }))
  .build();
writer.on('agentfootprint.stream.llm_start', ({ payload, meta }) =>
  console.log(`/${meta.subflowPath.join('/')} calls ${payload.model}`),
);
console.log(await writer.run('Write a line about Bergen.'));

// It prints:
// / calls large
// /tool-research calls small
// / calls large
// Bergen. Founded in 1070.
