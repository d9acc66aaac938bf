// Reading recordings. No model is needed.

import * as is from '../check.js';
import type { CallContext, CallSummary, RunDiff } from '../generated/types.js';
import type { LLMRequest } from '../providers/types.js';
import { instance } from '../wasm/instance.js';
import { journalOf, type SavedRecording } from './journal.js';

/** One model call: its pieces, what was left out, and the request that they made. */
export type ContextAtCall = Omit<CallContext, 'request'> & {
  /** What the provider was asked. */
  readonly request: LLMRequest;
};

/**
 * Exactly what the model saw in a call, and what it did not.
 *
 * @param call Counts model calls from 1, across all nested agents. The last by default.
 */
export function contextAt(recording: SavedRecording, call?: number): ContextAtCall {
  if (call !== undefined) is.check('contextAt(): `call`', call, is.positiveInteger);
  const { json } = journalOf(recording);
  return instance().call((exports) => exports.contextAt(json, call) as ContextAtCall);
}

/** The model calls of a recording, in the order by which they are numbered. */
export function listCalls(recording: SavedRecording): readonly CallSummary[] {
  const { json } = journalOf(recording);
  return instance().call((exports) => exports.listCalls(json) as CallSummary[]);
}

/** What differs between two runs in context, decisions and output. Clocks and ids do not count. */
export function diffRuns(first: SavedRecording, second: SavedRecording): RunDiff {
  const [a, b] = [journalOf(first).json, journalOf(second).json];
  return instance().call((exports) => exports.diffRuns(a, b) as RunDiff);
}
