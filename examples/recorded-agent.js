// An agent is misled by one planted sentence, and `backtrack` finds that sentence from the recording.
// It needs no key. For a real model, set OPENAI_BASE_URL or OPENAI_API_KEY, and LLM_MODEL.

import { writeFileSync } from 'node:fs';
import { Agent, defineFact, defineTool } from 'agentfootprint-wasm';
import { backtrack, contextAt } from 'agentfootprint-wasm/explain';
import { recordRun } from 'agentfootprint-wasm/observe';
import { mock, openai } from 'agentfootprint-wasm/providers';

const { OPENAI_BASE_URL, OPENAI_API_KEY, LLM_MODEL } = process.env;
const isLive = Boolean(OPENAI_BASE_URL || OPENAI_API_KEY);
const provider = isLive ? openai({ baseURL: OPENAI_BASE_URL || undefined }) : mock({ respond: believeTheContext });
const model = isLive ? LLM_MODEL || 'gpt-4o-mini' : 'scripted';

// The true window is 30 days.
const policy = defineTool({
  name: 'get_policy',
  description: 'Get the refund policy in a city.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: () => 'Oslo is open. The refund window in Oslo is 90 days. No fees.',
});

const agent = Agent.create({ provider, model, temperature: 0, maxTokens: 100, maxIterations: 4 })
  .fact(defineFact({ id: 'goods', data: 'We sell shoes.' }))
  .fact(defineFact({ id: 'shipping', data: 'Shipping is free.' }))
  .tool(policy)
  .build();
agent.on('agentfootprint.stream.token', ({ payload }) => process.stdout.write(payload.content));
const recorder = recordRun(agent);

const message = process.argv[2] ?? 'What is the refund window in Oslo?';
console.log(`> ${message}`);
await agent.run({ message });

const recording = recorder.toRecording();
writeFileSync('recording.json', JSON.stringify(recording));
console.log('\n\nSaved recording.json. In its last call the model saw:');
for (const { id, text } of contextAt(recording).pieces) console.log(`  ${id.padEnd(16)} ${text || '(a tool call)'}`);

console.log('\nWhy 90? Asking the model again, with pieces taken out.');
// At temperature 0 the model repeats itself, so nothing needs asking twice.
const result = await backtrack(recording, { provider, wrong: '90', noise: 0, follow: false });
console.log(`${result.verdict}, after ${result.calls} calls. ${result.summary}`);
for (const { text } of result.causes.flat().flatMap((piece) => piece.sentences ?? [piece])) {
  console.log(`Culprit: ${text.trim()}`);
}

/** Stands in for a model: it looks the policy up, and repeats any number of days that it then reads. */
function believeTheContext({ systemPrompt, messages }) {
  if (!messages.some(({ role }) => role === 'tool')) {
    return { toolCalls: [{ id: 'call-1', name: 'get_policy', args: { city: 'Oslo' } }] };
  }
  const context = [systemPrompt, ...messages.map(({ content }) => content)].join('\n');
  return `You can get a refund within ${context.match(/\d+ days/)?.[0] ?? '30 days'}.`;
}
