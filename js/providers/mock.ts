// A scripted model that needs no key.

import * as is from '../check.js';
import type { LLMResponse, ProviderDefinition, Usage } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { NativeProvider } from './native.js';
import type { LLMRequest } from './types.js';

/** A reply's text, or any part of a response. */
export type MockReply = string | Partial<LLMResponse>;

/** Milliseconds, or `[min, max]` for a random time. */
export type LatencyMs = number | readonly [min: number, max: number];

/** The script is `replies`, else `reply`, else `respond`. With none, the mock echoes the last user message. */
export interface MockProviderOptions {
  /** One for each call. The call after the last throws. */
  readonly replies?: readonly MockReply[];
  /** The same text for every call. */
  readonly reply?: string;
  /** Makes each reply from its request. */
  readonly respond?: (request: LLMRequest) => MockReply | Promise<MockReply>;
  /** `mock` by default. */
  readonly name?: string;
  /** The wait before answering. 0 by default. */
  readonly thinkingMs?: LatencyMs;
  /** Another name for `thinkingMs`. */
  readonly delayMs?: LatencyMs;
  /** The wait after each streamed word. 30 by default. */
  readonly chunkDelayMs?: LatencyMs;
  /** For a reply that has no tool calls and no reason of its own. `stop` by default. */
  readonly stopReason?: string;
  /** Replaces the estimate of a token for every four characters. */
  readonly usage?: Partial<Usage>;
}

const latency: is.Rule = [
  (value) => Number.isFinite(value) || (Array.isArray(value) && value.length === 2 && value.every(Number.isFinite)),
  'a number or [min, max]',
];

/** A scripted model that needs no key. It streams word by word. */
export class MockProvider extends NativeProvider {
  readonly name: string;
  readonly #options: MockProviderOptions;
  #nextReply = 0;

  constructor(options: MockProviderOptions = {}) {
    super();
    is.checkOptions('mock()', options, {
      replies: is.listOf(is.either(is.string, is.object)),
      reply: is.string,
      respond: is.func,
      name: is.text,
      thinkingMs: latency,
      delayMs: latency,
      chunkDelayMs: latency,
      stopReason: is.string,
      usage: is.object,
    });
    this.name = options.name ?? 'mock';
    this.#options = { ...options };
  }

  /** A mock that takes about as long as a hosted model. */
  static realistic(options: MockProviderOptions = {}): MockProvider {
    return new MockProvider({ thinkingMs: options.delayMs ?? [3000, 8000], chunkDelayMs: [30, 80], ...options });
  }

  /** Goes back to the first of `replies`. */
  resetReplies(): void {
    this.#nextReply = 0;
  }

  /** @internal */
  describe(slots: Slots): ProviderDefinition {
    const { replies, reply, respond, thinkingMs, delayMs, chunkDelayMs, stopReason, usage } = this.#options;
    const complete = replies
      ? (): MockReply => this.#take(replies)
      : reply === undefined
        ? respond
        : (): string => reply;
    const mock = {
      name: this.name,
      script: slots.addOptional(complete && { complete }),
      thinkingMs: range(thinkingMs ?? delayMs ?? 0),
      chunkDelayMs: range(chunkDelayMs ?? 30),
      stopReason,
      usage: is.toJson('mock(): `usage`', usage),
    };
    return { mock };
  }

  #take(replies: readonly MockReply[]): MockReply {
    const reply = replies[this.#nextReply++];
    if (reply === undefined)
      throw new Error(`The ${replies.length} scripted replies are exhausted. Add one, or call resetReplies().`);
    return reply;
  }
}

function range(ms: LatencyMs): [number, number] {
  return typeof ms === 'number' ? [ms, ms] : [...ms];
}

/** A scripted model that needs no key. It streams word by word. */
export function mock(options?: MockProviderOptions): MockProvider {
  return new MockProvider(options);
}
