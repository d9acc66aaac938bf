import { expect, test } from 'vitest';
import { askForWeather } from '../packaging/weather-program.js';

const { OPENAI_BASE_URL: baseURL, LLM_MODEL } = process.env;

test('a real model calls the tool, its answer streams, and the recording holds both', async () => {
  // Without one, the provider would call OpenAI itself.
  expect(baseURL, 'OPENAI_BASE_URL').toBeTruthy();
  const shown = [];
  const show = (token) => shown.push(token);
  const { answer, saved } = await askForWeather({ baseURL, model: LLM_MODEL || undefined, show });

  const { events, snapshot } = JSON.parse(saved);
  const payloads = (name) =>
    events.filter(({ type }) => type === `agentfootprint.${name}`).map((event) => event.payload);
  const [calls, results, tokens] = ['stream.tool_start', 'stream.tool_end', 'stream.token'].map(payloads);
  const { iteration: lastIteration } = payloads('stream.llm_end').at(-1);
  const answerTokens = tokens.filter(({ iteration }) => iteration === lastIteration).map(({ content }) => content);

  console.log(`Server:    ${baseURL}`);
  for (const { toolCallId, toolName, args } of calls) {
    const { result } = results.find((end) => end.toolCallId === toolCallId);
    console.log(`Tool call: ${toolName}(${JSON.stringify(args)}) -> ${JSON.stringify(result)}`);
  }
  console.log(`Answer:    ${JSON.stringify(answer)}, streamed in ${answerTokens.length} tokens`);
  console.log(
    `Recording: ${events.length} events, ${snapshot.commitLog.length} commits, ${saved.length} characters of JSON`,
  );

  expect(calls[0]).toMatchObject({ toolName: 'get_weather', args: { city: expect.stringMatching(/paris/i) } });
  expect(results[0].result).toBe(`18°C and sunny in ${calls[0].args.city}`);
  expect(answerTokens.length).toBeGreaterThan(1);
  expect(answerTokens.join('')).toBe(answer);
  expect(tokens.map(({ content }) => content)).toEqual(shown);
});
