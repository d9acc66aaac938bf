import { Agent, createProvider, defineTool } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey = '', LLM_MODEL, LLM_FORMATS } = process.env;
const kinds = (LLM_FORMATS || 'openai,openai-responses,anthropic').split(',');

test.each(kinds)('a real model runs a tool loop through %s', async (kind) => {
  // Without one, the provider would call its vendor.
  expect(baseURL, 'OPENAI_BASE_URL').toBeTruthy();
  const [cities, tokens, usages, bodies] = [[], [], [], []];
  const weather = defineTool({
    name: 'get_weather',
    description: 'Get the current weather in a city.',
    inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
    execute: ({ city }) => (cities.push(city), `18°C and sunny in ${city}`),
  });
  const spy = (url, init) => (bodies.push(init.body), fetch(url, init));
  const provider = createProvider({ kind, baseURL, apiKey, fetch: spy });
  const agent = Agent.create({ provider, model: LLM_MODEL || kind, temperature: 0, maxTokens: 40, maxIterations: 3 })
    .system('You are a helpful assistant.')
    .tool(weather)
    .build();
  agent.on('agentfootprint.stream.llm_start', () => (tokens.length = 0));
  agent.on('agentfootprint.stream.token', ({ payload }) => tokens.push(payload.content));
  agent.on('agentfootprint.stream.llm_end', ({ payload }) => usages.push(payload.usage));

  const answer = await agent.run('Weather in Paris?');
  const counts = usages.map(({ input, output }) => `${input} in, ${output} out`).join('; ');
  console.log(`${kind}: get_weather(${cities}) -> ${JSON.stringify(answer)} in ${tokens.length} tokens (${counts})`);

  expect(cities[0]).toMatch(/paris/i);
  expect(bodies[1]).toContain('18°C and sunny');
  expect(answer).toMatch(/18|sunny/);
  expect(tokens.length).toBeGreaterThan(1);
  expect(tokens.join('')).toBe(answer);
  // The server counted the call and its result as part of the second prompt.
  expect(usages[1].input).toBeGreaterThan(usages[0].input);
});
