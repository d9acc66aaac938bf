// Checking a strategy, and describing it to the core.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { MemoryType, StrategyDefinition, TopKDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeProvider } from '../providers/native.js';
import { checkEmbedder, embedAll } from './embedding.js';
import type { MemoryHost } from './registry.js';
import { retrievalOptionRules, retrievalRules } from './retrieval-rules.js';
import { MEMORY_STRATEGIES, type MemoryStrategy, type TopKMemoryStrategy } from './strategies.js';
import type { MemoryStore } from './types.js';

const MAX_HYBRID_DEPTH = 8;

/** The strategies of a hybrid by their kind, or else the one strategy. */
export type Parts = { [Part in Exclude<MemoryStrategy, { kind: 'hybrid' }> as Part['kind']]?: Part };

/** What a strategy must suit. */
export interface Setting {
  readonly where: string;
  readonly type: MemoryType;
  readonly store: MemoryStore;
  readonly isReadOnly: boolean;
  readonly isRag: boolean;
}

function rulesOf(kind: MemoryStrategy['kind']): [rules: Record<string, is.Rule>, ...required: string[]] {
  const llm: is.Rule = [(value) => is.has(value, 'complete'), 'a provider'];
  const amount: is.Rule = [(value) => Number.isFinite(value) && (value as number) >= 0, 'a finite number, 0 or more'];
  const share: is.Rule = [(value) => amount[0](value) && (value as number) <= 1, 'a number from 0 to 1'];
  const [size, text] = [is.positiveInteger, is.text];
  switch (kind) {
    case 'window':
      return [{ size }, 'size'];
    case 'budget':
      return [{ reserveTokens: amount, minimumTokens: amount, maxEntries: size }];
    case 'summarize':
      return [{ recent: size, size, llm, model: text, systemPrompt: text }, 'recent', 'llm', 'model'];
    case 'topK':
      return [retrievalOptionRules()];
    case 'extract':
      return [
        { extractor: is.oneOf('pattern', 'llm'), llm, model: text, minConfidence: share, maxPerTurn: size },
        'extractor',
      ];
    case 'decay':
      return [{ halfLifeMs: amount, minScore: share }, 'halfLifeMs'];
    case 'hybrid':
      return [
        { strategies: [(value) => Array.isArray(value) && value.length > 0, 'an array that is not empty'] },
        'strategies',
      ];
  }
}

function collect(where: string, strategy: MemoryStrategy, parts: Parts, depth: number): void {
  is.checkFields(`${where}: the strategy`, strategy, { kind: is.oneOf(...Object.values(MEMORY_STRATEGIES)) }, 'kind');
  const [rules, ...required] = rulesOf(strategy.kind);
  is.checkOptions<Record<string, unknown>>(
    `${where}: the ${strategy.kind} strategy`,
    { ...strategy },
    { ...rules, kind: is.text },
    ...required,
  );
  if (strategy.kind === 'hybrid') {
    if (depth === MAX_HYBRID_DEPTH) throw invalidArgument(`${where}: hybrids are nested too deeply.`);
    for (const part of strategy.strategies) collect(where, part, parts, depth + 1);
  } else if (parts[strategy.kind]) {
    throw invalidArgument(`${where}: a hybrid takes one ${strategy.kind} strategy. For two, define two memories.`);
  } else {
    Object.assign(parts, { [strategy.kind]: { ...strategy } });
  }
}

export function readParts(strategy: MemoryStrategy, setting: Setting): Parts {
  const parts: Parts = {};
  collect(setting.where, strategy, parts, 0);
  const fault = faultOf(parts, setting) ?? (parts.topK && faultOfSearch(parts.topK, setting));
  if (fault) throw invalidArgument(`${setting.where}: ${fault}.`);
  return parts;
}

function faultOf({ summarize, extract }: Parts, { isReadOnly }: Setting): string | undefined {
  if (summarize && summarize.recent >= (summarize.size ?? 20))
    return '`recent` must be less than `size`, which is 20 by default';
  if (summarize && isReadOnly) return 'the summarize strategy stores its summaries, so it cannot be `readOnly`';
  if (extract?.extractor === 'llm' && !extract.llm) return "the extractor 'llm' needs `llm`";
  if (extract?.extractor === 'pattern' && (extract.llm ?? extract.model))
    return "`llm` and `model` are for the extractor 'llm'";
  return undefined;
}

function faultOfSearch(search: TopKMemoryStrategy, { where, type, store, isReadOnly }: Setting): string | undefined {
  const { retrieval, embedder } = search;
  if (retrieval)
    is.checkFields(`${where}: \`retrieval\``, retrieval, retrievalRules(), 'k', 'threshold', 'rejectWindow');
  if (embedder) checkEmbedder(where, embedder);
  if (retrieval && (search.topK ?? search.threshold) !== undefined)
    return '`retrieval` stands in place of `topK` and `threshold`';
  if (type === 'causal' && (retrieval ?? search.maxChars)) return 'a causal memory takes no `retrieval` or `maxChars`';
  if (!is.has(store, 'search')) return 'the store has no `search`, which retrieval needs';
  if (store.ranksBy !== 'server-text') {
    if (store.supportsVectorSearch === false) return 'the store keeps no vectors, which retrieval needs';
    return embedder ? undefined : 'retrieval needs an `embedder`';
  }
  if (embedder ?? search.embedderId) return 'the store ranks by text, and takes no `embedder`';
  return isReadOnly ? undefined : 'the store ranks by text, so retrieval from it must be `readOnly`';
}

function describeSearch(search: TopKMemoryStrategy, { type, isRag }: Setting, slots: Slots): TopKDefinition {
  const { topK = type === 'causal' ? 1 : 3, threshold = isRag || type === 'causal' ? 0.7 : null } = search;
  const rule = search.retrieval ?? { k: topK, threshold, rejectWindow: 10 };
  const { embedder, embedderId, maxChars } = search;
  return {
    k: rule.k,
    threshold: rule.threshold ?? undefined,
    rejectWindow: rule.rejectWindow,
    maxChars,
    embedder: embedder && {
      slot: slots.add(({ texts, signal }: { texts: string[]; signal: AbortSignal }) =>
        embedAll(embedder, texts, signal),
      ),
      id: embedderId ?? embedder.id,
      isIdChosen: embedderId !== undefined,
    },
  };
}

export function describeParts(
  parts: Parts,
  setting: Setting,
  { slots, provider, model }: MemoryHost,
): Omit<StrategyDefinition, 'kind'> {
  const { window, budget, summarize, topK, extract, decay } = parts;
  return {
    window: window?.size,
    budget: { ...budget },
    summarize: summarize && {
      recent: summarize.recent,
      size: summarize.size ?? 20,
      llm: { provider: describeProvider(summarize.llm, slots), model: summarize.model },
      systemPrompt: summarize.systemPrompt,
    },
    topK: topK && describeSearch(topK, setting, slots),
    extract: extract && {
      llm: extract.llm && {
        provider: describeProvider(extract.llm, slots),
        model: extract.model ?? (extract.llm === provider ? model : ''),
      },
      minConfidence: extract.minConfidence,
      maxPerTurn: extract.maxPerTurn,
    },
    decay: decay && { halfLifeMs: decay.halfLifeMs, minScore: decay.minScore ?? 0.1 },
  };
}
