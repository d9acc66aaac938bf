// Pausing a run for a person, and what a paused run hands back.

import * as is from '../check.js';
import type { LLMMessage, PauseKind } from '../generated/types.js';

/** What `pauseHere` throws. */
export interface PauseRequestError extends Error {
  readonly name: 'PauseRequest';
  readonly data: unknown;
}

/** Call it in a tool's `execute` to pause the run. The answer to `resume` then becomes the tool's result. */
export function pauseHere(data: unknown): never {
  is.toJson('pauseHere(): the data', data);
  throw Object.assign(new Error('The tool asks to pause the run.'), { name: 'PauseRequest', data });
}

/** Another name for `pauseHere`. */
export const askHuman: (data: unknown) => never = pauseHere;

/** Whether `pauseHere` threw this. A tool that catches errors should throw it on. */
export function isPauseRequest(thrown: unknown): thrown is PauseRequestError {
  return is.isObject(thrown) && thrown.name === 'PauseRequest' && 'data' in thrown;
}

/** What a person is asked to consent to. */
export interface CheckInRequest {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** What the model said along with the call. */
  readonly intent?: string;
  readonly evidence: { readonly willDo: string };
}

/** The call that waits, with whatever else there is to say about the pause. */
export type PauseData = Readonly<{ toolName: string; toolCallId?: string } & Record<string, unknown>>;

/** One thing that a paused run waits for. */
export interface Pause {
  /** Its key in `resume`'s `answers`. */
  readonly id: string;
  readonly kind: PauseKind;
  /** The stage, after the subflows around it. */
  readonly stageId: string;
  readonly pauseData: PauseData;
  readonly ask?: { readonly question: string; readonly detail?: unknown; readonly middleware: string };
  readonly checkIn?: CheckInRequest;
}

/** A paused run, as plain JSON. Any runner that is built in the same way can resume it. */
export interface PauseCheckpoint {
  readonly version: number;
  /** What the run goes on from. The other fields are for showing, and editing them changes nothing. */
  readonly journal: readonly string[];
  readonly pauseData: PauseData;
  readonly pausedAt: number;
  readonly pausedStageId: string;
  readonly subflowPath: readonly string[];
  /** Of the outermost runner, if that is an agent. */
  readonly sharedState: Readonly<{ history?: readonly LLMMessage[] } & Record<string, unknown>>;
}

/** What a paused run resolves to. `kind`, `pauseData`, `ask` and `checkIn` are those of the first pause. */
export interface RunnerPauseOutcome extends Pick<Pause, 'kind' | 'pauseData' | 'ask' | 'checkIn'> {
  readonly paused: true;
  readonly pauses: readonly Pause[];
  readonly checkpoint: PauseCheckpoint;
}

/** Whether a run paused, and did not answer. */
export function isPaused(result: unknown): result is RunnerPauseOutcome {
  return is.isObject(result) && result.paused === true && is.isObject(result.checkpoint);
}

/** Whether the first pause is a middleware's `ask`. */
export function isAskPause(result: unknown): result is RunnerPauseOutcome & Required<Pick<Pause, 'ask'>> {
  return isPaused(result) && result.ask !== undefined;
}

/** Whether the first pause is a tool's `checkIn`. */
export function isCheckInPause(result: unknown): result is RunnerPauseOutcome & Required<Pick<Pause, 'checkIn'>> {
  return isPaused(result) && result.checkIn !== undefined;
}

/** A person's answer to an `ask` or a `checkIn`. */
export interface CheckInDecision {
  readonly approved: boolean;
  readonly by: string;
  /** On a refusal, the model is told this. */
  readonly note?: string;
  readonly at: number;
}

type Decider = Pick<CheckInDecision, 'by' | 'note'>;

function decide(where: string, approved: boolean, decider: Decider): CheckInDecision {
  is.checkOptions(where, decider, { by: is.text, note: is.string }, 'by');
  return { approved, ...decider, at: Date.now() };
}

/** Lets the call run. */
export function checkInApproved(decider: Decider): CheckInDecision {
  return decide('checkInApproved()', true, decider);
}

/** Refuses the call. The model is told, and the run goes on. */
export function checkInDeclined(decider: Decider): CheckInDecision {
  return decide('checkInDeclined()', false, decider);
}

/** Whether `value` has the form of a decision. */
export function isCheckInDecision(value: unknown): value is CheckInDecision {
  return is.isObject(value) && typeof value.approved === 'boolean' && is.text[0](value.by);
}

/** The answer to an `interrupted` pause: what became of the call, or that it is to be made again. */
export type InterruptedCallReport =
  { readonly result: unknown } | { readonly error: string } | { readonly retry: true };
