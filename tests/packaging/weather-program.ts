// The program that a new user writes. The packaging, browser and live tests all run it.

import { Agent, defineTool } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { openai } from 'agentfootprint-wasm/providers';

interface Options {
  baseURL: string;
  model?: string;
  show(token: string): void;
  signal?: AbortSignal;
}

const weather = defineTool<{ city: string }>({
  name: 'get_weather',
  description: 'Get the current weather in a city.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: ({ city }) => `18°C and sunny in ${city}`,
});

export async function askForWeather({ baseURL, model = 'gpt-4o-mini', show, signal }: Options) {
  const agent = Agent.create({ provider: openai({ baseURL }), model, temperature: 0, maxTokens: 40 })
    .system('You are a helpful assistant.')
    .tool(weather)
    .build();
  agent.on('agentfootprint.stream.token', (event) => show(event.payload.content));
  const recorder = recordRun(agent);
  const answer = await agent.run({ message: 'Weather in Paris?' }, { signal });
  return { answer, saved: JSON.stringify(recorder.toRecording()) };
}
