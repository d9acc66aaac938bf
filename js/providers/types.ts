// The contract between a runner and a model.

import type { CacheMarker, LLMMessage, LLMResponse, Role, ThinkingBlock } from '../generated/types.js';
import type { ResilienceReport } from '../resilience/reports.js';

/** A tool, as the model is told of it. */
export interface LLMToolSchema {
  readonly name: string;
  readonly description: string;
  /** JSON Schema. */
  readonly inputSchema: Readonly<Record<string, unknown>>;
  /** Asks the vendor to hold the model's arguments to the schema. Gemini and Ollama have no such mode. */
  readonly strict?: boolean;
}

/** What a model is asked. The messages are frozen, because every request of a run shares them. */
export interface LLMRequest {
  readonly model: string;
  readonly messages: readonly LLMMessage[];
  readonly systemPrompt?: string;
  readonly tools?: readonly LLMToolSchema[];
  readonly temperature?: number;
  readonly maxTokens?: number;
  readonly stop?: readonly string[];
  /** Aborts when the run does. */
  readonly signal?: AbortSignal;
  readonly thinking?: { readonly budget: number };
  readonly toolChoice?: { readonly type: 'tool'; readonly name: string };
  readonly cacheMarkers?: readonly CacheMarker[];
  /** The JSON Schema to which the vendor is to hold the answer. */
  readonly outputSchema?: Readonly<Record<string, unknown>>;
  /** `withRetry` will try again after a failure, so the provider should not. */
  readonly retriedByCaller?: true;
}

/** How a provider tells its caller what happens during a call. A wrapper passes it on. */
export interface LLMHooks {
  /** A runner turns each report into an event. */
  onResilience?(report: ResilienceReport): void;
}

/** A part of a streamed reply. */
export interface LLMChunk {
  readonly tokenIndex: number;
  readonly content: string;
  readonly done: boolean;
  /** The whole reply, on the `done` chunk. Without it, `complete` is called as well. */
  readonly response?: LLMResponse;
  readonly thinkingDelta?: string;
}

/** A model. Any object of this shape will do. */
export interface LLMProvider {
  readonly name: string;
  complete(request: LLMRequest, hooks?: LLMHooks): Promise<LLMResponse>;
  /** An agent prefers this to `complete`. */
  stream?(request: LLMRequest, hooks?: LLMHooks): AsyncIterable<LLMChunk>;
  /** The roles that an injected message may have. `user` and `assistant` by default. */
  readonly carriesInMessages?: readonly Role[];
  /** It heeds a request's `toolChoice`. False by default. */
  readonly carriesForcedToolChoice?: boolean;
  /** It heeds a request's `outputSchema`. False by default. */
  readonly carriesOutputSchema?: boolean;
}

/** Turns a reply's `rawThinking` into the blocks that are kept with its message. */
export interface ThinkingHandler {
  readonly id: string;
  readonly providerNames?: readonly string[];
  normalize(raw: unknown): readonly ThinkingBlock[];
}
