// OpenAI's embeddings, and every server that speaks them.

import * as is from '../check.js';
import type { EmbeddingsRequest } from '../generated/types.js';
import { Slots } from '../host/slots.js';
import { settling, Task } from '../host/task.js';
import {
  addressOf,
  describeEndpoint,
  HTTP_RULES,
  type HttpProviderOptions,
  keyFromEnvironment,
} from '../providers/http.js';
import { requireFullBuild } from '../wasm/full-build.js';
import { type BatchEmbedder, textOf, textsOf } from './embedding.js';

const VENDOR_URL = 'https://api.openai.com/v1';
const DEFAULT_MODEL = 'text-embedding-3-small';
const KNOWN_DIMENSIONS: Readonly<Record<string, number>> = {
  'text-embedding-3-small': 1536,
  'text-embedding-3-large': 3072,
  'text-embedding-ada-002': 1536,
};

/** `apiKey` defaults to `OPENAI_API_KEY`, and `baseURL` to `OPENAI_BASE_URL`. */
export interface OpenAIEmbedderOptions extends Pick<
  HttpProviderOptions,
  'apiKey' | 'baseURL' | 'headers' | 'fetch' | 'maxRetries' | 'timeout'
> {
  /** `text-embedding-3-small` by default. It is also the embedder's id. */
  readonly model?: string;
  /** Asks for vectors of this length. Only some models can shorten theirs. */
  readonly dimensions?: number;
  /** The most that one text may hold: 8,000 by default. A small local model takes about 1,000. */
  readonly maxInputChars?: number;
}

/** An embedder for OpenAI and every compatible server: llama.cpp, vLLM, Ollama and more. */
export function openaiEmbedder(options: OpenAIEmbedderOptions = {}): BatchEmbedder {
  const { apiKey, baseURL, headers, fetch, maxRetries, timeout } = HTTP_RULES;
  const own = { model: is.text, dimensions: is.positiveInteger, maxInputChars: is.positiveInteger };
  is.checkOptions('openaiEmbedder()', options, { apiKey, baseURL, headers, fetch, maxRetries, timeout, ...own });
  const { model = DEFAULT_MODEL, dimensions, maxInputChars = 8000 } = options;
  const [address, slots] = [addressOf(options.baseURL, VENDOR_URL, 'OPENAI_BASE_URL'), new Slots()];
  const endpoint = describeEndpoint(
    {
      ...options,
      apiKey: options.apiKey ?? keyFromEnvironment(address, 'OPENAI_API_KEY'),
      baseURL: address.isVendor ? undefined : address.url,
    },
    slots,
  );

  const embedBatch: BatchEmbedder['embedBatch'] = (request) =>
    new Promise((resolve, reject) => {
      const texts = textsOf(request);
      if (texts.length === 0) return resolve([]);
      requireFullBuild('An embedder');
      const described: EmbeddingsRequest = { endpoint, vendorUrl: address.url, model, dimensions, texts };
      const task = new Task(slots, { onEnd: settling(resolve, reject) });
      task.begin((exports) => exports.embed(task.id, task, JSON.stringify(described)));
      task.abortOn(request.signal);
      task.poll();
    });
  return {
    id: model,
    dimensions: dimensions ?? (address.isVendor ? KNOWN_DIMENSIONS[model] : undefined),
    maxInputChars,
    embedBatch,
    async embed(request) {
      return (await embedBatch({ texts: [textOf(request)], signal: request.signal }))[0] as number[];
    },
  };
}
