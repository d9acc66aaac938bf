// Windows: how a long conversation is kept short.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { WindowDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeProvider } from '../providers/native.js';
import type { LLMProvider } from '../providers/types.js';
import type { AgentOptions } from './options.js';

/** What `tokenBudget` takes. */
export interface TokenBudgetOptions {
  /** It acts after a request with more input tokens than this. */
  readonly thresholdTokens: number;
  /** How many turns always stay. A turn is a message with the tool results that follow it. 6 by default. */
  readonly keepRecentTurns?: number;
}

/** What `summarizeOldest` and `compaction` take. */
export interface CompactionOptions extends TokenBudgetOptions {
  /** The provider that writes the summary. */
  readonly summarizer: LLMProvider;
  /** The summarizer's model. */
  readonly model: string;
  /** Whether the originals stay in `checkpoint().folded`, as they do by default. */
  readonly retain?: 'conversation' | 'discard';
}

/** What `slidingWindow`, `tokenBudget` and `summarizeOldest` make. */
export interface WindowStrategy {
  /** Which strategy it is. */
  readonly name: 'sliding-window' | 'token-budget' | 'summarize-oldest';
  /** What it was made with. */
  readonly options: Partial<CompactionOptions>;
}

const strategies = /* @__PURE__ */ new WeakSet<object>();

function strategy(name: WindowStrategy['name'], options: WindowStrategy['options']): WindowStrategy {
  const made = Object.freeze({ name, options: Object.freeze({ ...options }) });
  strategies.add(made);
  return made;
}

const BUDGET_RULES = { thresholdTokens: is.positive, keepRecentTurns: is.positiveInteger };

/** Drops the oldest turns once there are more than `keepRecentTurns`. */
export function slidingWindow(options: { readonly keepRecentTurns: number }): WindowStrategy {
  is.checkOptions('slidingWindow()', options, { keepRecentTurns: is.positiveInteger }, 'keepRecentTurns');
  return strategy('sliding-window', options);
}

/** Drops the oldest turns once a request was over `thresholdTokens`. */
export function tokenBudget(options: TokenBudgetOptions): WindowStrategy {
  is.checkOptions('tokenBudget()', options, BUDGET_RULES, 'thresholdTokens');
  return strategy('token-budget', options);
}

/** Has a model summarize the oldest turns once a request was over `thresholdTokens`. */
export function summarizeOldest(options: CompactionOptions): WindowStrategy {
  const summarizer: is.Rule = [(value) => is.has(value, 'complete'), 'a provider'];
  const rules = { ...BUDGET_RULES, summarizer, model: is.text, retain: is.oneOf('conversation', 'discard') };
  is.checkOptions('summarizeOldest()', options, rules, 'thresholdTokens', 'summarizer', 'model');
  return strategy('summarize-oldest', options);
}

function startsWith(message: unknown, marker: string): boolean {
  return is.isObject(message) && message.role === 'user' && String(message.content).startsWith(marker);
}

/** Whether a message stands for turns that a window dropped. */
export function isDropNotice(message: unknown): boolean {
  return startsWith(message, '[dropped history');
}

/** Whether a message is a window's summary. */
export function isCompactedSummary(message: unknown): boolean {
  return startsWith(message, '[compacted history');
}

export function checkWindow(window: WindowStrategy, agent: AgentOptions): void {
  const rule: is.Rule = [
    (value) => strategies.has(value as object),
    'made by slidingWindow(), tokenBudget() or summarizeOldest()',
  ];
  is.check('The window', window, rule);
  if (window.options.summarizer === agent.provider && window.options.model === agent.model) {
    throw invalidArgument(
      "The summarizer is the agent's own provider and model. Name a cheaper model, or pass another provider object.",
    );
  }
}

export function describeWindow({ name, options }: WindowStrategy, agent: AgentOptions, slots: Slots): WindowDefinition {
  const { keepRecentTurns = 6, thresholdTokens, summarizer, model = '', retain } = options;
  return {
    name,
    keepRecentTurns,
    keepLastToolResults: Number(agent.keepLastToolResults ?? 2),
    thresholdTokens,
    summarizer: summarizer && {
      llm: { provider: describeProvider(summarizer, slots), model },
      retains: retain !== 'discard',
    },
  };
}
