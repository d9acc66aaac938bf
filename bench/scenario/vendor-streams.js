// Bodies of a streamed answer in the other wire formats, one token to an event, with the fields that the vendors send.
import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';

const named = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
const padding = (at, most) =>
  'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'.slice(0, 1 + ((at * 7) % most));

function responses(tokens) {
  const id = `msg_${randomBytes(25).toString('hex')}`;
  const place = { item_id: id, output_index: 0, content_index: 0 };
  const part = { type: 'output_text', annotations: [], logprobs: [], text: tokens.join('') };
  const item = { id, type: 'message', status: 'completed', content: [part], role: 'assistant' };
  const usage = { input_tokens: 1000, output_tokens: tokens.length };
  const events = [
    ['created', { response: { id: 'resp_1', status: 'in_progress', output: [] } }],
    ['output_item.added', { output_index: 0, item: { ...item, status: 'in_progress', content: [] } }],
    ['content_part.added', { ...place, part: { ...part, text: '' } }],
    ...tokens.map((delta, at) => [
      'output_text.delta',
      { ...place, delta, logprobs: [], obfuscation: padding(at, 15) },
    ]),
    ['output_text.done', { ...place, text: part.text, logprobs: [] }],
    ['content_part.done', { ...place, part }],
    ['output_item.done', { output_index: 0, item }],
    ['completed', { response: { id: 'resp_1', status: 'completed', output: [item], usage } }],
  ];
  return events.map(([type, fields], sequence_number) =>
    named({ type: `response.${type}`, sequence_number, ...fields }),
  );
}

function anthropic(tokens) {
  return [
    { type: 'message_start', message: { id: 'msg_1', role: 'assistant', content: [], usage: { input_tokens: 1000 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...tokens.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: tokens.length } },
    { type: 'message_stop' },
  ].map(named);
}

function gemini(tokens) {
  return tokens.map((text, at) => {
    const finishReason = at === tokens.length - 1 ? 'STOP' : undefined;
    const chunk = {
      candidates: [{ content: { parts: [{ text }], role: 'model' }, finishReason, index: 0 }],
      usageMetadata: {
        promptTokenCount: 1000,
        candidatesTokenCount: at + 1,
        totalTokenCount: at + 1001,
        promptTokensDetails: [{ modality: 'TEXT', tokenCount: 1000 }],
      },
      modelVersion: 'bench-model',
      responseId: 'bH6LaZW8Fp_3nsEPqtaSwQ4',
    };
    return `data: ${JSON.stringify(chunk)}\r\n\r\n`;
  });
}

function ollama(tokens) {
  const line = (content, at) => ({
    model: 'bench-model',
    created_at: new Date(1750000000000 + at * 13).toISOString().replace('Z', '417Z'),
    message: { role: 'assistant', content },
    done: false,
  });
  const last = { ...line('', tokens.length), done: true, done_reason: 'stop', eval_count: tokens.length };
  return [...tokens.map(line), last].map((fields) => `${JSON.stringify(fields)}\n`);
}

function bedrock(tokens) {
  const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const checked = (...parts) => Buffer.concat([...parts, u32(crc32(Buffer.concat(parts)))]);
  const header = ([name, value]) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  return [
    ['messageStart', { role: 'assistant' }],
    ...tokens.map((text) => ['contentBlockDelta', { contentBlockIndex: 0, delta: { text } }]),
    ['contentBlockStop', { contentBlockIndex: 0 }],
    ['messageStop', { stopReason: 'end_turn' }],
    ['metadata', { usage: { inputTokens: 1000, outputTokens: tokens.length } }],
  ].map(([name, fields], at) => {
    const headers = { ':event-type': name, ':content-type': 'application/json', ':message-type': 'event' };
    const head = Buffer.concat(Object.entries(headers).map(header));
    const payload = Buffer.from(JSON.stringify({ ...fields, p: padding(at, 62) }));
    return checked(checked(u32(16 + head.length + payload.length), u32(head.length)), head, payload);
  });
}

const FORMATS = [
  [/\/responses$/, responses],
  [/\/messages$/, anthropic],
  [/:streamGenerateContent/, gemini],
  [/\/api\/chat$/, ollama],
  [/\/converse-stream$/, bedrock],
];

/** Gives the body for a request's path, or nothing if the path is not that of one of these formats. */
export function vendorStreams(tokens) {
  const bodies = new Map();
  return (path) => {
    const [, format] = FORMATS.find(([pattern]) => pattern.test(path)) ?? [];
    if (format && !bodies.has(format))
      bodies.set(format, Buffer.concat(format(tokens).map((event) => Buffer.from(event))));
    return bodies.get(format);
  };
}
