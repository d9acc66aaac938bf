// What the vendors' own SDKs make of a reply. Each is given a key and a server on loopback, and no retries.
import { Readable } from 'node:stream';
import Anthropic from '@anthropic-ai/sdk';
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';

const ASKED = { model: 'm', messages: [{ role: 'user', content: 'Hello' }] };
const joined = (parts, pick) => parts.map((part) => pick(part) ?? '').join('');
const parsed = (json) => JSON.parse(json || '{}');
const ofType = (items, wanted) => items.filter(({ type }) => type === wanted);
const cached = (input, cacheRead, cacheWrite) => ({
  input: input + (cacheRead ?? 0) + (cacheWrite ?? 0),
  cacheRead,
  cacheWrite,
});

async function all(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

export const bedrockClient = (endpoint) =>
  new BedrockRuntimeClient({
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
    defaultsMode: 'standard',
    maxAttempts: 1,
    // Its default handler speaks only HTTP/2.
    requestHandler: {
      async handle({ path, method, headers, body }) {
        const response = await fetch(endpoint + path, {
          method,
          headers: { 'content-type': headers['content-type'] },
          body,
        });
        const bytes = Buffer.from(await response.arrayBuffer());
        return {
          response: {
            statusCode: response.status,
            headers: Object.fromEntries(response.headers),
            body: Readable.from([bytes]),
          },
        };
      },
    },
  });

export const geminiClient = (baseUrl) => new GoogleGenAI({ apiKey: 'test', vertexai: false, httpOptions: { baseUrl } });

async function chat(baseURL, streams) {
  const { completions } = new OpenAI({ baseURL, apiKey: 'test', maxRetries: 0 }).chat;
  const { choices, usage } = await (streams
    ? completions.stream(ASKED).finalChatCompletion()
    : completions.create(ASKED));
  const { content, tool_calls } = choices[0].message;
  return {
    content: content ?? '',
    calls: (tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({ id, name, args: parsed(args) })),
    usage: {
      input: usage?.prompt_tokens ?? 0,
      output: usage?.completion_tokens ?? 0,
      cacheRead: usage?.prompt_tokens_details?.cached_tokens,
      cacheWrite: usage?.prompt_tokens_details?.cache_write_tokens,
      thinking: usage?.completion_tokens_details?.reasoning_tokens,
    },
  };
}

/** By provider name: `(baseURL, streams)` gives `{ content, thinking?, signatures?, calls, usage }`. */
export const SDKS = {
  openai: chat,
  'azure-openai': chat,

  async 'openai-responses'(baseURL, streams) {
    const { responses } = new OpenAI({ baseURL, apiKey: 'test', maxRetries: 0 });
    const events = streams ? await all(responses.create({ model: 'm', input: 'Hello', stream: true })) : [];
    const { output, usage } = streams ? events.at(-1).response : await responses.create({ model: 'm', input: 'Hello' });
    const items = streams ? ofType(events, 'response.output_item.done').map(({ item }) => item) : output;
    return {
      content: joined(
        ofType(output, 'message').flatMap(({ content }) => content),
        (part) => part.text,
      ),
      thinking: joined(ofType(items, 'reasoning'), ({ summary }) => summary.map(({ text }) => text).join('\n\n')),
      signatures: ofType(items, 'reasoning').flatMap((item) => item.encrypted_content ?? []),
      calls: ofType(output, 'function_call').map(({ call_id, name, arguments: args }) => ({
        id: call_id,
        name,
        args: parsed(args),
      })),
      usage: {
        input: usage.input_tokens,
        output: usage.output_tokens,
        cacheRead: usage.input_tokens_details?.cached_tokens,
        cacheWrite: usage.input_tokens_details?.cache_write_tokens,
        thinking: usage.output_tokens_details?.reasoning_tokens,
      },
    };
  },

  async anthropic(baseURL, streams) {
    const { messages } = new Anthropic({ baseURL, apiKey: 'test', maxRetries: 0 });
    const asked = { ...ASKED, max_tokens: 9 };
    const { content, usage } = await (streams ? messages.stream(asked).finalMessage() : messages.create(asked));
    return {
      content: joined(content, (block) => block.text),
      thinking: joined(content, (block) => block.thinking),
      signatures: content.flatMap((block) => block.signature ?? block.data ?? []),
      calls: ofType(content, 'tool_use').map(({ id, name, input }) => ({ id, name, args: input })),
      usage: {
        ...cached(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
        output: usage.output_tokens,
        thinking: usage.output_tokens_details?.thinking_tokens,
      },
    };
  },

  async gemini(baseURL, streams) {
    const [{ models }, asked] = [geminiClient(baseURL), { model: 'm', contents: 'Hello' }];
    const chunks = streams ? await all(models.generateContentStream(asked)) : [await models.generateContent(asked)];
    const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts);
    const usage = chunks.at(-1).usageMetadata;
    return {
      content: joined(parts, (part) => (part.thought ? '' : part.text)),
      thinking: joined(parts, (part) => (part.thought ? part.text : '')),
      signatures: parts.flatMap((part) => part.thoughtSignature ?? []),
      calls: chunks.flatMap((chunk) => chunk.functionCalls ?? []),
      usage: {
        input: usage.promptTokenCount,
        output: usage.candidatesTokenCount + (usage.thoughtsTokenCount ?? 0),
        cacheRead: usage.cachedContentTokenCount,
        thinking: usage.thoughtsTokenCount,
      },
    };
  },

  async ollama(host, stream) {
    const reply = new Ollama({ host }).chat({ ...ASKED, stream });
    const lines = stream ? await all(reply) : [await reply];
    return {
      content: joined(lines, ({ message }) => message.content),
      thinking: joined(lines, ({ message }) => message.thinking),
      calls: lines
        .flatMap(({ message }) => message.tool_calls ?? [])
        .map(({ id, function: f }) => ({ id, name: f.name, args: f.arguments })),
      usage: { input: lines.at(-1).prompt_eval_count, output: lines.at(-1).eval_count },
    };
  },

  async bedrock(endpoint, streams) {
    const asked = { modelId: 'm', messages: [{ role: 'user', content: [{ text: 'Hello' }] }] };
    const reply = await bedrockClient(endpoint).send(new (streams ? ConverseStreamCommand : ConverseCommand)(asked));
    const events = streams ? await all(reply.stream) : [];
    const deltas = events.flatMap((event) => event.contentBlockDelta ?? []);
    const blocks = streams ? deltas.map(({ delta }) => delta) : reply.output.message.content;
    const reasoning = blocks.flatMap(({ reasoningContent: part }) => part?.reasoningText ?? part ?? []);
    const inputAt = (index) =>
      joined(deltas, ({ contentBlockIndex, delta }) => (contentBlockIndex === index ? delta.toolUse?.input : ''));
    const started = events.flatMap((event) => event.contentBlockStart ?? []);
    const uses = streams
      ? started.map(({ start, contentBlockIndex }) => ({ ...start.toolUse, input: parsed(inputAt(contentBlockIndex)) }))
      : blocks.flatMap((block) => block.toolUse ?? []);
    const { usage } = streams ? events.at(-1).metadata : reply;
    return {
      content: joined(blocks, (block) => block.text),
      thinking: joined(reasoning, (part) => part.text),
      signatures: reasoning.flatMap((part) => part.signature ?? []),
      calls: uses.map(({ toolUseId, name, input }) => ({ id: toolUseId, name, args: input })),
      usage: {
        ...cached(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens),
        output: usage.outputTokens,
      },
    };
  },
};

/** Our response in the terms of `expected`, which is an SDK's. An id that the server left out is ours to choose. */
export function comparable({ content, toolCalls, usage, rawThinking = [] }, expected) {
  const signatures = [
    ...rawThinking.map((block) => block.signature),
    ...toolCalls.map((call) => call.providerMeta?.gemini?.thoughtSignature),
  ];
  return {
    content,
    thinking: expected.thinking === undefined ? undefined : joined(rawThinking, (block) => block.content),
    signatures: expected.signatures && signatures.filter(Boolean),
    calls: toolCalls.map(({ id, name, args }, at) => ({ id: expected.calls[at]?.id && id, name, args })),
    usage,
  };
}
