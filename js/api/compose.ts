export * from '../compose/conditional.js';
export * from '../compose/loop.js';
export {
  type BranchOptions,
  type BranchOutcome,
  type MergeFn,
  type MergeWithLLMOptions,
  Parallel,
  ParallelBuilder,
  type ParallelOptions,
} from '../compose/parallel.js';
export * from '../compose/patterns.js';
export * from '../compose/sequence.js';
export type { RunnerLike } from '../runner/catalog.js';
