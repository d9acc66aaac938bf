// The types and strategies of a memory, as users name them.

import * as is from '../check.js';
import type { MemoryType } from '../generated/types.js';
import type { LLMProvider } from '../providers/types.js';
import { retrievalRules } from './retrieval-rules.js';
import type { Embedder } from './types.js';

/** What a memory writes. */
export const MEMORY_TYPES = {
  EPISODIC: 'episodic',
  SEMANTIC: 'semantic',
  NARRATIVE: 'narrative',
  CAUSAL: 'causal',
} as const;

/** How a memory chooses or distils its entries. */
export const MEMORY_STRATEGIES = {
  WINDOW: 'window',
  BUDGET: 'budget',
  SUMMARIZE: 'summarize',
  TOP_K: 'topK',
  EXTRACT: 'extract',
  DECAY: 'decay',
  HYBRID: 'hybrid',
} as const;

/** When a memory is read. */
export const MEMORY_TIMING = { EVERY_ITERATION: 'every-iteration', TURN_START: 'turn-start' } as const;

/** How much of a past run a causal memory shows. */
export const SNAPSHOT_PROJECTIONS = {
  DECISIONS: 'decisions',
  COMMITS: 'commits',
  NARRATIVE: 'narrative',
  FULL: 'full',
} as const;

/** Recalls the last `size` entries. */
export interface WindowMemoryStrategy {
  readonly kind: 'window';
  readonly size: number;
}

/** Recalls the newest entries that fit in 32,000 tokens, at four characters each. */
export interface BudgetMemoryStrategy {
  readonly kind: 'budget';
  /** Taken off the 32,000. 256 by default. */
  readonly reserveTokens?: number;
  /** If fewer are left, nothing is recalled. 100 by default. */
  readonly minimumTokens?: number;
  readonly maxEntries?: number;
}

/** Once `size` entries have no summary, a model summarizes all but the last `recent`. */
export interface SummarizeMemoryStrategy {
  readonly kind: 'summarize';
  readonly recent: number;
  /** 20 by default. */
  readonly size?: number;
  readonly llm: LLMProvider;
  readonly model: string;
  /** Replaces the summarizer's instructions. */
  readonly systemPrompt?: string;
}

/** What `topK` makes. */
export interface Retrieval {
  readonly name: 'topK';
  readonly k: number;
  readonly threshold: number | null;
  readonly rejectWindow: number;
}

/** What decides which of a search's hits are recalled. */
export interface RetrievalOptions {
  /** The most that are recalled: 3 by default, and 1 for a causal memory. */
  readonly topK?: number;
  /** The least cosine: 0.7 for a retriever or a causal memory, and otherwise none by default. */
  readonly threshold?: number;
  /** In place of `topK` and `threshold`. */
  readonly retrieval?: Retrieval;
  /** The first hit that would take the total past this is left out, with all after it. */
  readonly maxChars?: number;
  /** Needed unless the store ranks by text. */
  readonly embedder?: Embedder;
  /** In place of the embedder's `id`. Entries of other embedders are then passed over, where others are there. */
  readonly embedderId?: string;
}

/** Recalls the entries that are most like the user's message. */
export interface TopKMemoryStrategy extends RetrievalOptions {
  readonly kind: 'topK';
}

/** Writes what patterns or a model draw from each turn. */
export interface ExtractMemoryStrategy {
  readonly kind: 'extract';
  readonly extractor: 'pattern' | 'llm';
  readonly llm?: LLMProvider;
  /** By default the agent's model if `llm` is the agent's provider, and otherwise the provider's default. */
  readonly model?: string;
  /** The least confidence of a fact, or importance of a beat. */
  readonly minConfidence?: number;
  /** The most facts, and the most beats, to keep of one turn. */
  readonly maxPerTurn?: number;
}

/** Recalls the latest entries that have not faded. */
export interface DecayMemoryStrategy {
  readonly kind: 'decay';
  /** An entry's strength halves in this time since it was last accessed. */
  readonly halfLifeMs: number;
  /** The least strength. 0.1 by default. */
  readonly minScore?: number;
}

/** Combines strategies, each kind at most once. */
export interface HybridMemoryStrategy {
  readonly kind: 'hybrid';
  readonly strategies: readonly MemoryStrategy[];
}

/** How a memory chooses or distils its entries. */
export type MemoryStrategy =
  | WindowMemoryStrategy
  | BudgetMemoryStrategy
  | SummarizeMemoryStrategy
  | TopKMemoryStrategy
  | ExtractMemoryStrategy
  | DecayMemoryStrategy
  | HybridMemoryStrategy;

/** A strategy in words, for a user interface. */
export interface MemoryStrategyInfo {
  readonly kind: MemoryStrategy['kind'];
  readonly description: string;
  /** What it needs beside a store. */
  readonly requirements: string[];
  readonly types: MemoryType[];
}

const ABOUT: Readonly<Record<MemoryStrategy['kind'], readonly [description: string, ...requirements: string[]]>> = {
  window: ['Recalls the latest entries.'],
  budget: ['Recalls the latest entries that fit a budget of tokens.'],
  summarize: ['Recalls a summary of older entries, and the latest as they are.', 'llm'],
  topK: ['Recalls the entries that are most like the question.', 'embedder', 'vector-store'],
  extract: ['Writes what patterns or a model draw from each turn.'],
  decay: ['Recalls the latest entries that have not faded.'],
  hybrid: ['Combines other strategies.'],
};

/** All seven. Each works with every type. */
export function listMemoryStrategies(): MemoryStrategyInfo[] {
  return Object.values(MEMORY_STRATEGIES).map((kind) => {
    const [description, ...requirements] = ABOUT[kind];
    return { kind, description, requirements, types: Object.values(MEMORY_TYPES) };
  });
}

/** One of `listMemoryStrategies()`, if there is such a kind. */
export function memoryStrategyInfo(kind: string): MemoryStrategyInfo | undefined {
  return listMemoryStrategies().find((info) => info.kind === kind);
}

/** What `topK` takes. */
export interface TopKOptions {
  /** 3 by default. */
  readonly k?: number;
  /** The least cosine: 0.7 by default, and none with `null`. */
  readonly threshold?: number | null;
  /** How many hits past `k` are reported as left out. 10 by default. */
  readonly rejectWindow?: number;
}

/** A rule for the `retrieval` option. */
export function topK(options: TopKOptions = {}): Retrieval {
  is.checkOptions('topK()', options, retrievalRules());
  const { k = 3, threshold = 0.7, rejectWindow = 10 } = options;
  return Object.freeze({ name: 'topK', k, threshold, rejectWindow });
}
