// Replays traffic recorded from real servers. It is not part of this project, so these tests are skipped where it is absent.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { answer, DONE, sse } from '../support/openai-server.ts';
import { agentOn, connect, offsetsOf, reading, REQUEST, streamed } from './clients.ts';

const SAMPLES = new URL('../../../shared/wire-samples/', import.meta.url);
const REFUSAL = 'openai-chat/reasoning-model-legacy-parameter-error.json';
const SPLITS_PER_BODY = 400;
const read = (file) => readFileSync(new URL(file, SAMPLES), 'utf8');

function bodiesIn(file) {
  if (file.endsWith('.http.json')) return JSON.parse(read(file)).map((exchange) => exchange.then.body);
  return [file.endsWith('.chunks.txt') ? sse(...read(file).trim().split('\n'), DONE) : read(file)];
}

const samples = (existsSync(SAMPLES) ? ['openai-chat/', 'compatibles/'] : [])
  .flatMap((folder) => readdirSync(new URL(folder, SAMPLES)).map((name) => folder + name))
  .filter((file) => file !== REFUSAL)
  .flatMap((file) => bodiesIn(file).map((body, at) => [`${file} #${at + 1}`, body, meaningOf(body)]));

/** What a well-formed reply says, by the simplest reading. */
function meaningOf(body) {
  const chunks = (body.startsWith('{') ? [body] : body.match(/(?<=^data: )\{.*/gm)).map((json) => JSON.parse(json));
  const deltas = chunks.flatMap((chunk) => chunk.choices).map((choice) => choice.delta ?? choice.message);
  const parts = deltas.flatMap((delta) => delta.content ?? []);
  const fragments = deltas.flatMap((delta) => delta.tool_calls ?? []);
  const argsAt = (index) =>
    fragments.map((fragment) => (fragment.index === index ? fragment.function.arguments : '')).join('');
  const { usage } = chunks.findLast((chunk) => chunk.usage) ?? {};
  return {
    content: parts.map((part) => (typeof part === 'string' ? part : part.text)).join(''),
    thinking: [
      ...deltas.map((delta) => delta.reasoning_content ?? delta.reasoning),
      ...parts.flatMap((part) => part.thinking ?? []).map((part) => part.text),
    ].join(''),
    toolCalls: fragments
      .filter(({ id }) => id)
      .map(({ id, index, function: { name } }) => ({ id, name, args: JSON.parse(argsAt(index) || '{}') })),
    usage: {
      input: usage?.prompt_tokens ?? 0,
      output: usage?.completion_tokens ?? 0,
      cacheRead: usage?.prompt_tokens_details?.cached_tokens,
      cacheWrite: usage?.prompt_tokens_details?.cache_write_tokens,
      thinking: usage?.completion_tokens_details?.reasoning_tokens,
    },
    goesBack: {
      reasoning_content: deltas.map((delta) => delta.reasoning_content).join('') || undefined,
      reasoning_details: deltas.some((delta) => delta.reasoning_details?.length)
        ? deltas.flatMap((delta) => delta.reasoning_details ?? [])
        : undefined,
    },
  };
}

describe.each(samples)('%s', (_, body, { content, thinking, toolCalls, usage, goesBack }) => {
  test('is read over HTTP, streamed or not', async () => {
    const { provider } = await connect([body]);
    const { text, thinking: thought, response } = await streamed(provider);
    expect(content.length + toolCalls.length).toBeGreaterThan(0);
    expect([text, thought, response.content, response.toolCalls, response.usage]).toEqual([
      content,
      thinking,
      content,
      toolCalls,
      usage,
    ]);
    expect(response.stopReason).toBe(toolCalls.length > 0 ? 'tool_use' : 'stop');
    expect(await provider.complete(REQUEST)).toEqual(response);
  });

  test('is read the same wherever a read ends', async () => {
    const [whole, offsets] = [await streamed(reading(body)), offsetsOf(body)];
    const step = Math.ceil(offsets.length / SPLITS_PER_BODY);
    for (const offset of offsets.filter((offset) => offset % step === 0)) {
      expect(await streamed(reading(body, [offset])), `split at ${offset}`).toEqual(whole);
    }
    expect(await streamed(reading(body, offsets)), 'byte by byte').toEqual(whole);
  });

  if (toolCalls.length === 0) return;
  test('has its calls run, and sent back with their reasoning', async () => {
    const { provider, requests } = await connect([body, answer('Done.')]);
    const { agent, ran } = agentOn(provider, [...new Set(toolCalls.map((call) => call.name))]);
    await agent.run('Hello');
    expect(ran).toEqual(toolCalls.map(({ name, args }) => [name, args]));
    const [, { reasoning_content, reasoning_details }, ...results] = requests[1].body.messages;
    expect({ reasoning_content, reasoning_details }).toEqual(goesBack);
    expect(results.map((result) => result.tool_call_id)).toEqual(toolCalls.map((call) => call.id));
  });
});

test.skipIf(!existsSync(SAMPLES))('a model that refuses max_tokens is asked with max_completion_tokens', async () => {
  const { provider, requests } = await connect([{ status: 400, body: read(REFUSAL) }, answer('Hi.')]);
  await provider.complete({ ...REQUEST, maxTokens: 9 });
  expect(requests.map(({ body }) => [body.max_tokens, body.max_completion_tokens])).toEqual([
    [9, undefined],
    [undefined, 9],
  ]);
});
