// A conversation is plain JSON, which any process can store and continue.

import { Agent, mock } from 'agentfootprint-wasm';

const respond = ({ messages }) =>
  `You have said: ${messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join(' ')}`;
const agent = Agent.create({ provider: mock({ respond }), model: 'scripted' }).build();

let saved;
for (const message of ['Hello.', 'I am Ann.']) {
  const run = agent.start({ message, continueFrom: saved && JSON.parse(saved) });
  console.log(await run.result);
  saved = JSON.stringify(run.checkpoint());
}

// It prints:
// You have said: Hello.
// You have said: Hello. I am Ann.
