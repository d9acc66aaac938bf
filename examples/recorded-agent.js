// An agent with a tool and a skill, and an account of its run that is read from the recording.
// It needs no key. For a real model, set OPENAI_BASE_URL or OPENAI_API_KEY, and LLM_MODEL.

import { writeFileSync } from 'node:fs';
import { Agent, defineSkill, defineTool } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { mock, openai } from 'agentfootprint-wasm/providers';

const { OPENAI_BASE_URL, OPENAI_API_KEY, LLM_MODEL } = process.env;
const isLive = Boolean(OPENAI_BASE_URL || OPENAI_API_KEY);

const script = [
  { toolCalls: [{ id: 'call-1', name: 'get_weather', args: { city: 'Paris' } }] },
  { toolCalls: [{ id: 'call-2', name: 'read_skill', args: { id: 'packing' } }] },
  'It is 14°C and raining in Paris, so take an umbrella and a light coat.',
];
const provider = isLive ? openai({ baseURL: OPENAI_BASE_URL || undefined }) : mock({ replies: script });
const model = isLive ? LLM_MODEL || 'gpt-4o-mini' : 'scripted';

const weather = defineTool({
  name: 'get_weather',
  description: 'Get the current weather in a city.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: ({ city }) => ({ city, temperature: '14°C', sky: 'rain' }),
});

// The body enters the system prompt only once the model has asked for it with `read_skill`.
const packing = defineSkill({
  id: 'packing',
  description: 'What to pack for a trip.',
  body: 'Suggest an umbrella for rain, and a light coat below 16°C.',
});

const agent = Agent.create({ provider, model, temperature: 0, maxTokens: 200, maxIterations: 4 })
  .system('You are a helpful assistant.')
  .tool(weather)
  .skill(packing)
  .build();
agent.on('agentfootprint.stream.token', (event) => process.stdout.write(event.payload.content));
const recorder = recordRun(agent);

const message = process.argv[2] ?? 'Weather in Paris? And what should I pack?';
console.log(`> ${message}`);
await agent.run({ message });

const recording = recorder.toRecording();
console.log('\n\nWhat was recorded:');
for (const line of recording.events.map(describe).filter(Boolean)) console.log(`  ${line}`);
writeFileSync('recording.json', JSON.stringify(recording));
console.log(
  `\nSaved recording.json: ${recording.events.length} events, ${recording.snapshot.commitLog.length} commits.`,
);

function describe({ type, payload }) {
  switch (type) {
    case 'agentfootprint.stream.llm_start':
      return `Call ${payload.iteration} to ${payload.provider} (${payload.model}), with a system prompt of ${payload.systemPromptChars} characters`;
    case 'agentfootprint.stream.llm_end':
      return payload.toolCallCount === 0 && `  answered in ${payload.usage.output} tokens`;
    case 'agentfootprint.stream.tool_start':
      return `  asked for ${payload.toolName}(${JSON.stringify(payload.args)})`;
    case 'agentfootprint.stream.tool_end':
      return `  got ${JSON.stringify(payload.result)}`;
    case 'agentfootprint.skill.activated':
      return `The skill '${payload.skillId}' is now in the context`;
  }
}
