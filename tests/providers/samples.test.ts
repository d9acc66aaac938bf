// Replays traffic recorded from real servers. It is not part of this project, so these tests are skipped where it is absent.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agentOn, failureOf, offsetsOf, reading, REQUEST, streamed } from './clients.ts';
import { comparable, SDKS } from './sdks.ts';
import { connectTo, sending, WIRES } from './wires.ts';

const SAMPLES = new URL('../../../shared/wire-samples/', import.meta.url);
const FOLDERS = {
  'openai-chat': 'openai',
  compatibles: 'openai',
  'openai-responses': 'openai-responses',
  anthropic: 'anthropic',
  google: 'gemini',
  ollama: 'ollama',
  bedrock: 'bedrock',
};

/** The samples that are failures, with the status of those whose file does not state it. */
const FAILURES = [
  [/legacy-parameter-error/, { status: 400, vendorCode: 'unsupported_parameter' }, 400],
  [/openai-error.1.json/, { status: 429, vendorCode: 'insufficient_quota' }, 429],
  [/openai-error.1.chunks/, { code: 'ERR_PROVIDER', vendorCode: 'insufficient_quota' }],
  [/429-retry-info/, { status: 429, vendorCode: 'RESOURCE_EXHAUSTED' }, 429],
  [/responses.nonexistent/, { status: 400, vendorCode: 'model_not_found', name: 'OpenAIProviderError' }],
  [/anthropic.nonexistent/, { status: 404, vendorCode: 'not_found_error', name: 'AnthropicProviderError' }],
  [/google.nonexistent/, { status: 404, vendorCode: 'NOT_FOUND', name: 'GeminiProviderError' }],
  [
    /bare_profile/,
    { status: 400, vendorCode: 'ValidationException', message: expect.stringContaining('inference profile') },
  ],
  [/incomplete_mid_tool_call/, { code: 'ERR_STREAM_CUT_OFF', message: expect.stringContaining('inside a tool call') }],
  [/spliced/, { code: 'ERR_STREAM_CUT_OFF', message: expect.stringContaining('second message') }],
  [/anthropic-refusal/, { code: 'ERR_PROVIDER', message: expect.stringContaining('Usage Policy') }],
];

/** OpenAI's SDK misreads these servers. `openai-samples.test.ts` says what they mean. */
const BEYOND_THE_SDK = /mistral|anthropic-fallback/;

function repliesIn(file, wire) {
  const text = readFileSync(new URL(file, SAMPLES), 'utf8');
  if (file.endsWith('.http.json')) {
    return JSON.parse(text).map(({ when, then: { status, header, body, body_encoding } }, at, all) => ({
      status,
      headers: Object.fromEntries(header.map(({ name, value }) => [name, value])),
      streams: /stream/i.test(when.path) || JSON.parse(when.body).stream === true,
      bytes: Buffer.from(body, body_encoding ?? 'utf8'),
      next: all[at + 1] && JSON.parse(all[at + 1].when.body),
    }));
  }
  if (!file.endsWith('.chunks.txt')) return [{ bytes: Buffer.from(text.trimStart()), streams: file.endsWith('.sse') }];
  const end = wire.name === 'openai' ? ['[DONE]'] : [];
  const eventsOf = (lines) =>
    lines
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return text
    .split(/^(?=.*"type":"response.created")/m)
    .map((lines) => ({ bytes: wire.framed([...eventsOf(lines), ...end]), streams: true }));
}

const samples = Object.entries(existsSync(SAMPLES) ? FOLDERS : {}).flatMap(([folder, name]) =>
  readdirSync(new URL(folder, SAMPLES)).flatMap((file) =>
    repliesIn(`${folder}/${file}`, WIRES[name]).map((reply, at) => [
      `${folder}/${file} #${at + 1}`,
      WIRES[name],
      reply,
    ]),
  ),
);

const spread = (bytes, count) => offsetsOf(bytes).filter((offset) => offset % Math.ceil(bytes.length / count) === 1);
const outcomeOf = (provider) =>
  streamed(provider).then(
    (outcome) => JSON.stringify(outcome).replace(/"call_[\da-f]+"/g, '"made up"'),
    (error) => error.message.replace(/http:\S+/, ''),
  );

test.skipIf(!existsSync(SAMPLES))('every folder of samples is replayed', () => {
  const folders = readdirSync(SAMPLES, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(Object.keys(FOLDERS).sort());
});

describe.each(samples)('%s', (file, wire, { bytes, streams, headers, next, ...recorded }) => {
  const [, failure, status = recorded.status ?? 200] = FAILURES.find(([pattern]) => pattern.test(file)) ?? [];
  const reply = (offsets) => sending(bytes, offsets, status, headers);

  test('is read the same over HTTP, wherever its pieces end', async () => {
    const cuts = [[], ...[2, 7, 61, 150].map((count) => spread(bytes, count))];
    const { provider } = await connectTo(wire, cuts.map(reply));
    const whole = await outcomeOf(provider);
    for (const offsets of cuts.slice(1)) expect(await outcomeOf(provider), `in ${offsets.length} pieces`).toBe(whole);
    if (status !== 200) return;
    // A socket may join pieces again, so these reads are made to end exactly.
    for (const offsets of [...spread(bytes, 25).map((offset) => [offset]), spread(bytes, 3000)])
      expect(await outcomeOf(reading(bytes, offsets, wire.create)), `at ${offsets[0]}`).toBe(whole);
  });

  if (failure) {
    return test('fails with its cause', async () => {
      expect(await failureOf(streamed((await connectTo(wire, [reply()])).provider))).toMatchObject(failure);
    });
  }
  if (BEYOND_THE_SDK.test(file)) return;

  test("means what it means to the vendor's SDK", async () => {
    const { provider, baseURL } = await connectTo(wire, [reply()]);
    const [expected, { response, text }] = [await SDKS[wire.name](baseURL, streams), await streamed(provider)];
    expect(comparable(response, expected)).toEqual(expected);
    expect(text).toBe(expected.content);
    expect(response.stopReason).toBe(
      expected.calls.length > 0 ? 'tool_use' : /max_tokens/.test(file) ? 'max_tokens' : 'stop',
    );
  });

  if (!next || wire.name === 'openai') return;
  test('goes back in the shape that the vendor accepted', async () => {
    const { provider, requests } = await connectTo(wire, [reply(), reply(), wire.stream({ text: ['Done.'] })]);
    const { toolCalls } = await provider.complete(REQUEST);
    await agentOn(provider, [...new Set(toolCalls.map((call) => call.name))]).agent.run('Hello');
    expect(modelTurnIn(requests[2].body)).toEqual(modelTurnIn(next));
  });
});

/** The model's turn in a request, without what a client is free to leave out. */
function modelTurnIn({ input, messages, contents = messages }) {
  const turn = input?.slice(1, -1) ?? contents.find(({ role }) => role === 'assistant' || role === 'model');
  return JSON.parse(JSON.stringify(turn), function (key, value) {
    if (key === 'parts') return value.filter((part) => !part.thought || part.thoughtSignature);
    const isOptional = key === 'status' || value === false || (this.function && key !== 'function');
    return isOptional ? undefined : value;
  });
}
