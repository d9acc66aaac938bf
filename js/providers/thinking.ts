// The thinking handlers that the library ships. All are the reader that an agent uses by default.

import { toJson } from '../check.js';
import type { ThinkingBlock } from '../generated/types.js';
import { instance } from '../wasm/instance.js';
import type { ThinkingHandler } from './types.js';

function normalize(raw: unknown): ThinkingBlock[] {
  const json = toJson('The raw thinking', raw);
  return instance().call((exports) => exports.readThinking(json) as ThinkingBlock[]);
}

/** Reads Anthropic's `thinking` and `redacted_thinking` blocks, and keeps their signatures. */
export const anthropicThinkingHandler: ThinkingHandler = {
  id: 'anthropic',
  providerNames: ['anthropic', 'browser-anthropic'],
  normalize,
};

/** Reads reasoning as a string, or as OpenAI's `summary_text` parts. */
export const openAIThinkingHandler: ThinkingHandler = {
  id: 'openai',
  providerNames: ['openai', 'openai-responses', 'azure-openai', 'browser-openai', 'browser-azure-openai'],
  normalize,
};

/** Reads Ollama's `thinking` text. */
export const ollamaThinkingHandler: ThinkingHandler = { id: 'ollama', providerNames: ['ollama'], normalize };

/** Reads a mock's `rawThinking`, in any of the vendors' forms. */
export const mockThinkingHandler: ThinkingHandler = { id: 'mock', providerNames: ['mock'], normalize };
