export { backtrack, type BacktrackOptions } from '../explain/backtrack.js';
export * from '../explain/inspect.js';
export type { SavedRecording } from '../explain/journal.js';
export * from '../explain/rerun.js';
export type {
  BacktrackProgress,
  BacktrackResult,
  BacktrackVerdict,
  CallSummary,
  ChainLink,
  Divergence,
  Evidence,
  Piece,
  Probe,
  RunChange,
  RunDiff,
  Sentence,
} from '../generated/types.js';
