// Facts about a user last from one conversation to the next, and no other user sees them.

import { Agent, defineMemory, InMemoryStore, mock } from 'agentfootprint-wasm';

const profile = defineMemory({
  id: 'profile',
  type: 'semantic',
  strategy: { kind: 'extract', extractor: 'pattern' },
  store: new InMemoryStore(),
  corpus: ({ principal }) => ({ principal, conversationId: 'profile' }),
});
const respond = ({ systemPrompt = '' }) =>
  `You live in ${/user\.location: (.+)/.exec(systemPrompt)?.[1] ?? 'a place I do not know'}.`;
const agent = Agent.create({ provider: mock({ respond }), model: 'scripted' })
  .memory(profile)
  .build();

await agent.run({ message: 'I live in Oslo.', identity: { principal: 'ada', conversationId: 'monday' } });
for (const principal of ['ada', 'bob'])
  console.log(await agent.run({ message: 'Where do I live?', identity: { principal, conversationId: 'friday' } }));

// It prints:
// You live in Oslo.
// You live in a place I do not know.
