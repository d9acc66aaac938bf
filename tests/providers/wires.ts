// Each wire format as its server speaks it. A turn is `{ thinking, text, calls, ending }`: two lists of tokens, a
// list of `{ id, name, args }` with `args` as JSON text, and `length`, `filter`, `novel` or nothing.
import { crc32 } from 'node:zlib';
import {
  anthropic,
  azureOpenai,
  bedrock,
  gemini,
  ollama,
  openai,
  openaiResponses,
} from 'agentfootprint-wasm/providers';
import { serve } from '../support/openai-server.ts';
import { agentOn } from './clients.ts';

export const SIGNATURE = 'c2lnbmVkLXJlYXNvbmluZw==';
const json = JSON.stringify;
const filled = ({ thinking = [], text = [], calls = [], ending } = {}) => ({ thinking, text, calls, ending });
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const ifAny = (tokens, make) => (tokens.length > 0 ? [make(tokens.join(''))] : []);
const label = ({ ending, calls }, words) => words[ending ?? (calls.length > 0 ? 'calls' : 'stop')] ?? 'something_new';
const data = (event) => `data: ${typeof event === 'string' ? event : json(event)}\n\n`;
const named = (event) => `event: ${event.type}\n${data(event)}`;

/** One frame of AWS's event stream. */
export function awsFrame(headers, payload) {
  const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const checked = (...parts) => Buffer.concat([...parts, u32(crc32(Buffer.concat(parts)))]);
  const header = ([name, value]) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, value.length >> 8, value.length, ...Buffer.from(value)]);
  const [head, body] = [Buffer.concat(Object.entries(headers).map(header)), Buffer.from(payload)];
  return checked(checked(u32(16 + head.length + body.length), u32(head.length)), head, body);
}

const CHAT_ENDINGS = { stop: 'stop', calls: 'tool_calls', length: 'length', filter: 'content_filter' };
const CHAT_USAGE = {
  prompt_tokens: 100,
  completion_tokens: 20,
  prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
  completion_tokens_details: { reasoning_tokens: 5 },
};
const chatCall = ({ id, name, args }) => ({ id, type: 'function', function: { name, arguments: args } });

const chat = {
  name: 'openai',
  create: openai,
  keyOf: (headers) => headers.authorization?.replace('Bearer ', ''),
  usage: { input: 100, output: 20, cacheRead: 60, cacheWrite: 30, thinking: 5 },
  frame: data,
  events(turn) {
    const chunk = (delta, finish_reason = null) => ({ id: 'reply-1', choices: [{ index: 0, delta, finish_reason }] });
    return [
      chunk({ role: 'assistant' }),
      ...turn.thinking.map((reasoning_content) => chunk({ reasoning_content })),
      ...turn.text.map((content) => chunk({ content })),
      ...turn.calls.flatMap((call, index) => [
        chunk({ tool_calls: [{ index, ...chatCall({ ...call, args: '' }) }] }),
        ...halves(call.args).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
      chunk({}, label(turn, CHAT_ENDINGS)),
      { id: 'reply-1', choices: [], usage: CHAT_USAGE },
      '[DONE]',
    ];
  },
  closingEvents: 3,
  document(turn) {
    const message = {
      content: turn.text.join(''),
      reasoning_content: turn.thinking.join('') || undefined,
      tool_calls: turn.calls.map(chatCall),
    };
    return { id: 'reply-1', choices: [{ message, finish_reason: label(turn, CHAT_ENDINGS) }], usage: CHAT_USAGE };
  },
  failure: (message, passes) => data({ error: { message, type: passes ? 'server_error' : 'invalid_request_error' } }),
  overflow: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
  sent: ({ messages }) => ({
    calls: messages
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id, function: f }) => [id, f.name, JSON.parse(f.arguments)]),
    results: messages.filter(({ role }) => role === 'tool').map((result) => [result.tool_call_id, result.content]),
  }),
};

const azure = {
  ...chat,
  name: 'azure-openai',
  create: ({ defaultModel = 'm', ...options }) =>
    azureOpenai({ apiVersion: '2024-10-21', deployment: defaultModel, ...options }),
  keyOf: (headers) => headers['api-key'],
};

const responses = {
  name: 'openai-responses',
  create: openaiResponses,
  keyOf: chat.keyOf,
  usage: chat.usage,
  signs: true,
  frame: named,
  events(turn) {
    const response = this.document(turn);
    const stream = (item, output_index) => {
      const event = (type, fields) => ({ type: `response.${type}`, item_id: item.id, output_index, ...fields });
      const added = (fields) => event('output_item.added', { item: { ...item, ...fields } });
      const deltas = (type, tokens, place) => tokens.map((delta) => event(`${type}.delta`, { ...place, delta }));
      const parts = {
        reasoning: () => [
          added({ summary: [], encrypted_content: 'partial' }),
          event('reasoning_summary_part.added', { summary_index: 0, part: { type: 'summary_text', text: '' } }),
          ...deltas('reasoning_summary_text', turn.thinking, { summary_index: 0 }),
        ],
        message: () => [
          added({ content: [] }),
          event('content_part.added', { content_index: 0, part: { type: 'output_text', text: '', annotations: [] } }),
          ...deltas('output_text', turn.text, { content_index: 0 }),
        ],
        function_call: () => [added({ arguments: '' }), ...deltas('function_call_arguments', halves(item.arguments))],
      };
      return [...parts[item.type](), event('output_item.done', { item })];
    };
    return [
      { type: 'response.created', response: { id: response.id, status: 'in_progress', output: [] } },
      ...response.output.flatMap(stream),
      { type: `response.${response.status}`, response },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
  closingEvents: 1,
  document(turn) {
    const reason = { length: 'max_output_tokens', filter: 'content_filter' }[turn.ending];
    return {
      id: 'reply-1',
      object: 'response',
      status: reason ? 'incomplete' : 'completed',
      error: null,
      incomplete_details: reason ? { reason } : null,
      output: [
        ...ifAny(turn.thinking, (text) => ({
          type: 'reasoning',
          id: 'rs_1',
          summary: [{ type: 'summary_text', text }],
          encrypted_content: SIGNATURE,
        })),
        ...ifAny(turn.text, (text) => ({
          type: 'message',
          id: 'msg_1',
          role: 'assistant',
          content: [{ type: 'output_text', text }],
        })),
        ...turn.calls.map(({ id, name, args }, at) => ({
          type: 'function_call',
          id: `fc_${at}`,
          call_id: id,
          name,
          arguments: args,
        })),
      ],
      usage: {
        input_tokens: 100,
        output_tokens: 20,
        input_tokens_details: CHAT_USAGE.prompt_tokens_details,
        output_tokens_details: CHAT_USAGE.completion_tokens_details,
      },
    };
  },
  failure: (message, passes) => named({ type: 'error', code: passes ? 'server_error' : 'invalid_prompt', message }),
  overflow: 'Your input exceeds the context window of this model.',
  sent: ({ input }) => ({
    calls: input
      .filter(({ type }) => type === 'function_call')
      .map((call) => [call.call_id, call.name, JSON.parse(call.arguments)]),
    results: input
      .filter(({ type }) => type === 'function_call_output')
      .map((result) => [result.call_id, result.output]),
  }),
};

const CLAUDE_ENDINGS = { stop: 'end_turn', calls: 'tool_use', length: 'max_tokens', filter: 'refusal' };
const CLAUDE_INPUT = { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 };
const CLAUDE_USAGE = { ...CLAUDE_INPUT, output_tokens: 20, output_tokens_details: { thinking_tokens: 5 } };
const blocksOf = (messages, test) => messages.flatMap(({ content, parts = content }) => parts.filter(test));

const messages = {
  name: 'anthropic',
  create: anthropic,
  keyOf: (headers) => headers['x-api-key'],
  usage: chat.usage,
  signs: true,
  frame: named,
  events(turn) {
    const blocks = [
      ...ifAny(turn.thinking, () => [
        { type: 'thinking', thinking: '', signature: '' },
        ...turn.thinking.map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature: SIGNATURE },
      ]),
      ...ifAny(turn.text, () => [
        { type: 'text', text: '' },
        ...turn.text.map((text) => ({ type: 'text_delta', text })),
      ]),
      ...turn.calls.map(({ id, name, args }) => [
        { type: 'tool_use', id, name, input: {} },
        ...halves(args).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ]),
    ];
    const message = { id: 'reply-1', role: 'assistant', content: [], usage: { ...CLAUDE_INPUT, output_tokens: 1 } };
    return [
      { type: 'message_start', message },
      { type: 'ping' },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: label(turn, CLAUDE_ENDINGS) }, usage: CLAUDE_USAGE },
      { type: 'message_stop' },
    ];
  },
  closingEvents: 2,
  document: (turn) => ({
    id: 'reply-1',
    type: 'message',
    content: [
      ...ifAny(turn.thinking, (thinking) => ({ type: 'thinking', thinking, signature: SIGNATURE })),
      ...ifAny(turn.text, (text) => ({ type: 'text', text })),
      ...turn.calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: JSON.parse(args) })),
    ],
    stop_reason: label(turn, CLAUDE_ENDINGS),
    usage: CLAUDE_USAGE,
  }),
  failure: (message, passes) =>
    named({ type: 'error', error: { type: passes ? 'overloaded_error' : 'invalid_request_error', message } }),
  overflow: 'prompt is too long: 9000 tokens > 8192 maximum',
  sent: ({ messages }) => ({
    calls: blocksOf(messages, ({ type }) => type === 'tool_use').map(({ id, name, input }) => [id, name, input]),
    results: blocksOf(messages, ({ type }) => type === 'tool_result').map((result) => [
      result.tool_use_id,
      result.content,
    ]),
  }),
};

const generateContent = {
  name: 'gemini',
  create: gemini,
  keyOf: (headers) => headers['x-goog-api-key'],
  usage: { input: 100, output: 20, cacheRead: 60, thinking: 5 },
  signs: true,
  hasWholeCalls: true,
  frame: (event) => `data: ${json(event)}\r\n\r\n`,
  parts: (turn) => [
    ...turn.thinking.map((text) => ({ text, thought: true })),
    ...turn.text.map((text) => ({ text })),
    ...turn.calls.map(({ id, name, args }, at) => ({
      functionCall: { id, name, args: JSON.parse(args || '{}') },
      thoughtSignature: at === 0 && turn.thinking.length > 0 ? SIGNATURE : undefined,
    })),
  ],
  response: (parts, candidatesTokenCount, turn) => ({
    candidates: [
      {
        content: { role: 'model', parts },
        finishReason: turn && label(turn, { stop: 'STOP', calls: 'STOP', length: 'MAX_TOKENS', filter: 'SAFETY' }),
      },
    ],
    usageMetadata: { promptTokenCount: 100, cachedContentTokenCount: 60, thoughtsTokenCount: 5, candidatesTokenCount },
    responseId: 'reply-1',
  }),
  events(turn) {
    return [...this.parts(turn).map((part, at) => this.response([part], at)), this.response([{ text: '' }], 15, turn)];
  },
  closingEvents: 1,
  document(turn) {
    return this.response(this.parts(turn), 15, turn);
  },
  failure: (message, passes) => data({ error: { code: passes ? 503 : 400, message } }),
  overflow: 'The input token count (9000) exceeds the maximum number of tokens allowed (8192).',
  sent: ({ contents }) => ({
    calls: blocksOf(contents, (part) => part.functionCall).map(({ functionCall: f }) => [f.id, f.name, f.args]),
    results: blocksOf(contents, (part) => part.functionResponse).map(({ functionResponse: f }) => [
      f.id,
      f.response.output,
    ]),
  }),
};

const ollamaCall = ({ id, name, args }) => ({ id, function: { name, arguments: JSON.parse(args || '{}') } });

const ollamaChat = {
  name: 'ollama',
  create: ollama,
  keyOf: chat.keyOf,
  usage: { input: 100, output: 20 },
  hasWholeCalls: true,
  lacksFilter: true,
  frame: (event) => `${json(event)}\n`,
  line: (fields, at) => ({
    created_at: `2027-01-01T00:00:00.${at}Z`,
    message: { role: 'assistant', content: '', ...fields },
    done: false,
  }),
  last(turn, fields) {
    const done_reason = label(turn, { stop: 'stop', calls: 'stop', length: 'length' });
    return { ...this.line(fields, 0), done: true, done_reason, prompt_eval_count: 100, eval_count: 20 };
  },
  events(turn) {
    const said = [
      ...turn.thinking.map((thinking) => ({ thinking })),
      ...turn.text.map((content) => ({ content })),
      ...turn.calls.map((call) => ({ tool_calls: [ollamaCall(call)] })),
    ];
    return [...said.map(this.line), this.last(turn)];
  },
  closingEvents: 1,
  document(turn) {
    return this.last(turn, {
      content: turn.text.join(''),
      thinking: turn.thinking.join(''),
      tool_calls: turn.calls.map(ollamaCall),
    });
  },
  failure: (message, passes) => `${json({ error: passes ? `${message} (overloaded)` : message })}\n`,
  overflow: 'the input length exceeds the context length',
  sent: ({ messages }) => ({
    calls: messages
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id, function: f }) => [id, f.name, f.arguments]),
    results: messages.filter(({ role }) => role === 'tool').map((result) => [result.tool_call_id, result.content]),
  }),
};

const BEDROCK_ENDINGS = { ...CLAUDE_ENDINGS, filter: 'guardrail_intervened' };
const BEDROCK_USAGE = { inputTokens: 10, outputTokens: 20, cacheReadInputTokens: 60, cacheWriteInputTokens: 30 };

const converse = {
  name: 'bedrock',
  create: (options) => bedrock({ region: 'us-east-1', ...options }),
  keyOf: chat.keyOf,
  usage: { input: 100, output: 20, cacheRead: 60, cacheWrite: 30 },
  signs: true,
  frame(event, at = 0) {
    const [[name, payload]] = Object.entries(event);
    const headers = { ':event-type': name, ':content-type': 'application/json', ':message-type': 'event' };
    return awsFrame(headers, json({ ...payload, p: 'abcdefghij'.slice(at % 10) }));
  },
  events(turn) {
    const blocks = [
      ...ifAny(turn.thinking, () => ({
        deltas: [...turn.thinking.map((text) => ({ text })), { signature: SIGNATURE }].map((reasoningContent) => ({
          reasoningContent,
        })),
      })),
      ...ifAny(turn.text, () => ({ deltas: turn.text.map((text) => ({ text })) })),
      ...turn.calls.map(({ id, name, args }) => ({
        start: { toolUse: { toolUseId: id, name } },
        deltas: halves(args).map((input) => ({ toolUse: { input } })),
      })),
    ];
    return [
      { messageStart: { role: 'assistant' } },
      ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
        ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
        { contentBlockStop: { contentBlockIndex } },
      ]),
      { messageStop: { stopReason: label(turn, BEDROCK_ENDINGS) } },
      { metadata: { usage: BEDROCK_USAGE } },
    ];
  },
  closingEvents: 2,
  document(turn) {
    const content = [
      ...ifAny(turn.thinking, (text) => ({ reasoningContent: { reasoningText: { text, signature: SIGNATURE } } })),
      ...ifAny(turn.text, (text) => ({ text })),
      ...turn.calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: JSON.parse(args) } })),
    ];
    return {
      output: { message: { role: 'assistant', content } },
      stopReason: label(turn, BEDROCK_ENDINGS),
      usage: BEDROCK_USAGE,
    };
  },
  failure: (message, passes) =>
    awsFrame(
      { ':message-type': 'exception', ':exception-type': passes ? 'throttlingException' : 'validationException' },
      json({ message }),
    ),
  overflow: 'Input is too long for requested model.',
  sent: ({ messages }) => ({
    calls: blocksOf(messages, (block) => block.toolUse).map(({ toolUse: use }) => [use.toolUseId, use.name, use.input]),
    results: blocksOf(messages, (block) => block.toolResult).map(({ toolResult: r }) => [
      r.toolUseId,
      r.content[0].text,
    ]),
  }),
};

function finished(wire) {
  const framed = (events) => Buffer.concat(events.map((event, at) => Buffer.from(wire.frame(event, at))));
  const events = (turn) => wire.events(filled(turn));
  return {
    ...wire,
    framed,
    events,
    stream: (turn) => framed(events(turn)),
    /** A stream that stops short of saying that the turn is over. */
    unfinished: (turn) => framed(events(turn).slice(0, -wire.closingEvents)),
    document: (turn) => Buffer.from(json(wire.document(filled(turn)))),
    failure: (message, passes = false) => Buffer.from(wire.failure(message, passes)),
  };
}

export const WIRES = Object.fromEntries(
  [chat, azure, responses, messages, generateContent, ollamaChat, converse].map((wire) => [wire.name, finished(wire)]),
);

/** A reply for `serve` that is these bytes, written in pieces that end at `offsets`. */
export const sending =
  (bytes, offsets = [], status = 200, headers) =>
  async (response) => {
    response.writeHead(
      status,
      headers ?? { 'content-type': bytes[0] === 0x7b ? 'application/json' : 'text/event-stream' },
    );
    for (const [at, end] of offsets.entries()) {
      await new Promise((resolve) =>
        response.write(bytes.subarray(offsets[at - 1] ?? 0, end), () => setImmediate(resolve)),
      );
    }
    response.end(bytes.subarray(offsets.at(-1) ?? 0));
  };

/** A server with these replies, which may be bytes, and a provider and an agent on it. */
export async function connectTo(wire, replies, options = {}) {
  const served = await serve(...replies.map((reply) => (Buffer.isBuffer(reply) ? sending(reply) : reply)));
  const baseURL = new URL(served.baseURL).origin;
  const provider = wire.create({ baseURL, apiKey: 'test', maxRetries: 0, ...options });
  return { baseURL, requests: served.requests, provider, ...agentOn(provider) };
}
