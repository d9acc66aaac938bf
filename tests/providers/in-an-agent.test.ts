// What an agent makes of the built-in providers and wrappers.

import { Agent, anthropic, askHuman, mock, openai, toSSE, withFallback } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';
import { call, collect, listen, setUp, tool } from '../support/agents.js';

const events = (...all) =>
  new Response(all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  });
const prices = { input: 1000, output: 100, cacheRead: 10, cacheWrite: 1 };

async function costsOf(provider, pricePerToken = (_, kind) => prices[kind]) {
  const agent = Agent.create({ provider, model: 'first', pricingTable: { name: 'list', pricePerToken } }).build();
  const { payloads } = listen(agent);
  await agent.run('go');
  return payloads('cost.tick');
}

test.each([
  ['as it is', (provider) => provider],
  [
    'inside a wrapper of your own',
    ({ name, stream, complete }) => ({ name, stream: (request) => stream(request), complete }),
  ],
])('cached tokens are priced once by a built-in provider %s', async (_, wrap) => {
  const usage = { prompt_tokens: 5, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 3 } };
  const fetch = async () => events({ choices: [{ delta: { content: 'hi' }, finish_reason: 'stop' }], usage });
  expect(await costsOf(wrap(openai({ apiKey: 'test', fetch })))).toMatchObject([
    { tokensInput: 5, estimatedUsd: 2130 },
  ]);
});

test('a call is priced by the fallback that answered it', async () => {
  const down = { name: 'down', complete: () => Promise.reject(new Error('down')) };
  const spare = mock({ name: 'spare', chunkDelayMs: 0, usage: { input: 1, output: 0 } });
  const provider = withFallback(down, { provider: spare, model: 'second' });
  const ticks = await costsOf(provider, (model) => (model === 'second' ? 7 : 1));
  expect(ticks).toMatchObject([{ provider: 'spare', model: 'second', estimatedUsd: 7 }]);
});

test.each([
  [{}, true],
  [{ caching: 'off' }, false],
])("with %j, Anthropic's system prompt is marked for caching: %s", async (options, isMarked) => {
  let body;
  const fetch = async (_, init) => ((body = await new Response(init.body).text()), new Response('{}', { status: 400 }));
  const agent = Agent.create({ provider: anthropic({ apiKey: 'test', fetch }), model: 'm', ...options })
    .system('Be brief.')
    .build();
  await expect(agent.run('go')).rejects.toMatchObject({ status: 400 });
  expect(body.includes('cache_control')).toBe(isMarked);
});

test("a paused run's SSE ends with the question, and without the checkpoint", async () => {
  const { agent } = setUp([[call('ask')]], (builder) =>
    builder.tool(tool('ask', () => askHuman({ question: 'Which?' }))),
  );
  const frames = await collect(toSSE(agent.start('go')));
  expect(frames.at(-1)).toMatch(/^event: agentfootprint.pause.request\n.*Which\?/);
  expect(frames.join('')).not.toContain('journal');
});
