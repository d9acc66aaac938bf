// The contract between a runner and a model.

import type { CacheMarker, LLMMessage, LLMResponse, Role, ThinkingBlock } from '../generated/types.js';
import type { ResilienceReport } from '../resilience/reports.js';

/** A tool, as the model is told of it. */
export interface LLMToolSchema {
  /** What the model calls it by. */
  readonly name: string;
  /** Tells the model when to use the tool. */
  readonly description: string;
  /** JSON Schema. */
  readonly inputSchema: Readonly<Record<string, unknown>>;
  /** Asks the vendor to hold the model's arguments to the schema. Gemini and Ollama have no such mode. */
  readonly strict?: boolean;
}

/** What a model is asked. The messages are frozen, because every request of a run shares them. */
export interface LLMRequest {
  /** The model's name, as the provider knows it. */
  readonly model: string;
  /** The conversation, the oldest first. */
  readonly messages: readonly LLMMessage[];
  /** The pieces of the system prompt, as one text. */
  readonly systemPrompt?: string;
  /** The tools that the model may call. */
  readonly tools?: readonly LLMToolSchema[];
  /** How freely the model samples. 0 is the most repeatable. */
  readonly temperature?: number;
  /** The most tokens of one reply. */
  readonly maxTokens?: number;
  /** Texts at which the model is to stop. */
  readonly stop?: readonly string[];
  /** Aborts when the run does. */
  readonly signal?: AbortSignal;
  /** Asks the model to reason first, within a budget of tokens. */
  readonly thinking?: { readonly budget: number };
  /** Makes the model call this tool. */
  readonly toolChoice?: { readonly type: 'tool'; readonly name: string };
  /** How much of the request the vendor may cache. */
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
  /** Its place in the stream, counted from 0. */
  readonly tokenIndex: number;
  /** The text that it adds to the reply. */
  readonly content: string;
  /** Whether it is the last. */
  readonly done: boolean;
  /** The whole reply, on the `done` chunk. Without it, `complete` is called as well. */
  readonly response?: LLMResponse;
  /** The text that it adds to the model's reasoning. */
  readonly thinkingDelta?: string;
}

/** A model. Any object of this shape will do. */
export interface LLMProvider {
  /** Names the provider in events and errors. */
  readonly name: string;
  /** Asks the model, and resolves to its whole reply. */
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
  /** Names the handler. */
  readonly id: string;
  /** The providers whose replies it is meant for. */
  readonly providerNames?: readonly string[];
  /** Gives the blocks for a reply's `rawThinking`. */
  normalize(raw: unknown): readonly ThinkingBlock[];
}
