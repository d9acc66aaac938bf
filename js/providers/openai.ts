// OpenAI's Chat Completions, and every server that speaks it.

import * as is from '../check.js';
import type { ProviderDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeEndpoint, environment, HTTP_RULES, type HttpProviderOptions } from './http.js';
import { NativeProvider } from './native.js';

/** The key defaults to `OPENAI_API_KEY`. With a `baseURL`, none is needed. */
export interface OpenAIProviderOptions extends HttpProviderOptions {
  /** The model for a request whose model is `openai`. `gpt-4o-mini` by default. */
  readonly defaultModel?: string;
  readonly defaultMaxTokens?: number;
  /** The model takes the `developer` role and no temperature. By default, models named `o1`, `o3` and so on. */
  readonly reasoning?: boolean;
}

/** OpenAI's Chat Completions, and every server that speaks it. */
export class OpenAIProvider extends NativeProvider {
  readonly name = 'openai';
  override readonly carriesForcedToolChoice: boolean;
  override readonly carriesOutputSchema: boolean;
  readonly #options: OpenAIProviderOptions;

  constructor(options: OpenAIProviderOptions = {}) {
    super();
    const rules = { ...HTTP_RULES, defaultModel: is.text, defaultMaxTokens: is.positiveInteger, reasoning: is.boolean };
    is.checkOptions('openai()', options, rules);
    this.#options = { ...options, apiKey: options.apiKey ?? environment('OPENAI_API_KEY') };
    this.carriesForcedToolChoice = this.carriesOutputSchema = options.baseURL === undefined;
  }

  /** @internal */
  describe(slots: Slots): ProviderDefinition {
    const { defaultModel, defaultMaxTokens, reasoning, extraBody } = this.#options;
    const endpoint = describeEndpoint(this.#options, slots);
    return {
      openai: { endpoint, defaultModel, defaultMaxTokens, reasoning, extraBody: is.toJson('`extraBody`', extraBody) },
    };
  }
}

/** OpenAI's Chat Completions, and every server that speaks it: llama.cpp, vLLM, Ollama, Groq, OpenRouter and more. */
export function openai(options?: OpenAIProviderOptions): OpenAIProvider {
  return new OpenAIProvider(options);
}
