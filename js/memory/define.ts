// Defining a memory or a retriever.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type {
  CorpusDefinition,
  MemoryIdentity,
  MemoryTiming,
  MemoryType,
  SnapshotProjection,
} from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { checkIdentity, DEFAULT_CORPUS_IDENTITY } from './identity.js';
import { checkStore, type MemoryRedaction, numberOf, redactionPort, storePort } from './ports.js';
import { memories } from './registry.js';
import {
  MEMORY_TIMING,
  MEMORY_TYPES,
  type MemoryStrategy,
  type RetrievalOptions,
  SNAPSHOT_PROJECTIONS,
} from './strategies.js';
import { retrievalOptionRules } from './retrieval-rules.js';
import { describeParts, readParts } from './strategy-parts.js';
import type { MemoryStore } from './types.js';

/** The identity whose entries are used in place of the run's, or a function that chooses it from the run's. */
export type Corpus = MemoryIdentity | ((identity: MemoryIdentity) => MemoryIdentity | Promise<MemoryIdentity>);

/** What memories and retrievers both take. */
export interface CommonMemoryOptions {
  readonly id: string;
  readonly store: MemoryStore;
  /** For people who read a recording. */
  readonly description?: string;
  readonly corpus?: Corpus;
  /** `turn-start` by default. With `every-iteration`, the store is read again before each model call. */
  readonly timing?: MemoryTiming;
  readonly redact?: MemoryRedaction;
}

/** What `defineMemory` takes. */
export interface DefineMemoryOptions extends CommonMemoryOptions {
  readonly type: MemoryType;
  readonly strategy: MemoryStrategy;
  /** It recalls, and writes nothing. */
  readonly readOnly?: boolean;
  /** With `rag`, entries are shown as sources. */
  readonly flavor?: 'memory' | 'rag';
  /** For a causal memory. `decisions` by default. */
  readonly projection?: SnapshotProjection;
}

/** What `defineRAG` takes. `corpus` is `DEFAULT_CORPUS_IDENTITY` by default. */
export interface DefineRAGOptions extends CommonMemoryOptions, RetrievalOptions {}

/** What an agent's `memory` and `rag` take. Any number of agents can share one. */
export interface MemoryDefinition extends Omit<DefineMemoryOptions, 'strategy'> {
  readonly strategy: MemoryStrategy['kind'];
  readonly timing: MemoryTiming;
}

function commonRules(): is.Rules<CommonMemoryOptions> {
  const [timing, corpus] = [is.oneOf(...Object.values(MEMORY_TIMING)), is.either(is.object, is.func)];
  return { id: is.text, store: is.object, description: is.string, corpus, timing, redact: is.object };
}

/** A memory: after each answer it writes what its `type` says, and before the next it recalls by its `strategy`. */
export function defineMemory(options: DefineMemoryOptions): MemoryDefinition {
  const rules = {
    ...commonRules(),
    type: is.oneOf(...Object.values(MEMORY_TYPES)),
    strategy: [is.isObject, "an object such as { kind: 'window', size: 10 }"] as const,
    readOnly: is.boolean,
    flavor: is.oneOf('memory', 'rag'),
    projection: is.oneOf(...Object.values(SNAPSHOT_PROJECTIONS)),
  };
  is.checkOptions('defineMemory()', options, rules, 'id', 'type', 'strategy', 'store');
  return define(`defineMemory('${options.id}')`, options);
}

/** A retriever: it brings in the passages of a corpus that are most like the user's message. */
export function defineRAG(options: DefineRAGOptions): MemoryDefinition {
  is.checkOptions('defineRAG()', options, { ...commonRules(), ...retrievalOptionRules() }, 'id', 'store');
  const { topK, threshold, retrieval, maxChars, embedder, embedderId, ...common } = options;
  return define(`defineRAG('${options.id}')`, {
    ...common,
    corpus: common.corpus ?? DEFAULT_CORPUS_IDENTITY,
    type: 'semantic',
    strategy: { kind: 'topK', topK, threshold, retrieval, maxChars, embedder, embedderId },
    readOnly: true,
    flavor: 'rag',
  });
}

function define(where: string, options: DefineMemoryOptions): MemoryDefinition {
  const { id, description, type, store, redact, projection, timing = 'turn-start' } = options;
  checkStore(where, store);
  // It is part of the ids of stages, whose paths these characters divide.
  if (/[/#]/.test(id)) throw invalidArgument(`${where}: the id must have no '/' or '#'.`);
  if (projection && type !== 'causal') throw is.unsupported(where, 'projection', 'It is for a causal memory.');
  if (redact)
    is.checkOptions(`${where}: \`redact\``, redact, { patterns: is.listOf(is.regExp), replacement: is.string });
  const describeCorpus = readCorpus(where, options.corpus);
  const setting = { where, type, store, isReadOnly: options.readOnly ?? false, isRag: options.flavor === 'rag' };
  const [parts, kind] = [readParts(options.strategy, setting), options.strategy.kind];
  const [callStore, mask] = [storePort(store), redact?.patterns?.length ? redactionPort(redact) : undefined];

  const definition = Object.freeze({ ...options, strategy: kind, timing });
  memories.set(definition, (host) => ({
    id,
    description,
    memoryType: type,
    isRag: setting.isRag,
    strategy: { kind, ...describeParts(parts, setting, host) },
    timing,
    projection: projection ?? 'decisions',
    isReadOnly: setting.isReadOnly,
    corpus: describeCorpus(host.slots),
    store: host.slots.add(callStore),
    storeNumber: numberOf(store),
    redact: host.slots.addOptional(mask),
  }));
  return definition;
}

function readCorpus(where: string, corpus: Corpus | undefined): (slots: Slots) => CorpusDefinition | undefined {
  if (typeof corpus !== 'function') {
    if (corpus) checkIdentity(`${where}: \`corpus\``, corpus);
    const fixed = corpus && { fixed: { ...corpus } };
    return () => fixed;
  }
  const choose = async (identity: MemoryIdentity): Promise<MemoryIdentity> => {
    const chosen = await corpus(identity);
    checkIdentity('Its identity', chosen);
    return chosen;
  };
  return (slots) => ({ chosen: slots.add(choose) });
}
