// Pausing a run for a person, and what a paused run hands back.

import * as is from '../check.js';
import type { LLMMessage, PauseKind } from '../generated/types.js';

/** What `pauseHere` throws. */
export interface PauseRequestError extends Error {
  /** Tells it from other errors. */
  readonly name: 'PauseRequest';
  /** What `pauseHere` was given. */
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
  /** The name of the tool that would be called. */
  readonly tool: string;
  /** The arguments that it would get. */
  readonly args: Readonly<Record<string, unknown>>;
  /** What the model said along with the call. */
  readonly intent?: string;
  /** The call, in a sentence. */
  readonly evidence: { readonly willDo: string };
}

/** The call that waits, with whatever else there is to say about the pause. */
export type PauseData = Readonly<
  {
    /** The tool that the model called. */
    toolName: string;
    /** The id of the call. */
    toolCallId?: string;
  } & Record<string, unknown>
>;

/** One thing that a paused run waits for. */
export interface Pause {
  /** Its key in `resume`'s `answers`. */
  readonly id: string;
  /** What caused it, and so what answer it needs. */
  readonly kind: PauseKind;
  /** The stage, after the subflows around it. */
  readonly stageId: string;
  /** The call that waits, and the details. */
  readonly pauseData: PauseData;
  /** For a middleware's `ask`: the question, and who asked. */
  readonly ask?: { readonly question: string; readonly detail?: unknown; readonly middleware: string };
  /** For a tool's `checkIn`: what needs consent. */
  readonly checkIn?: CheckInRequest;
}

/** A paused run, as plain JSON. Any runner that is built in the same way can resume it. */
export interface PauseCheckpoint {
  /** The version of this format. */
  readonly version: number;
  /** What the run goes on from. The other fields are for showing, and editing them changes nothing. */
  readonly journal: readonly string[];
  /** That of the first pause. */
  readonly pauseData: PauseData;
  /** When the run paused, in ms since the epoch. */
  readonly pausedAt: number;
  /** The stage of the first pause. */
  readonly pausedStageId: string;
  /** The subflows around that stage. */
  readonly subflowPath: readonly string[];
  /** Of the outermost runner, if that is an agent. */
  readonly sharedState: Readonly<{ history?: readonly LLMMessage[] } & Record<string, unknown>>;
}

/** What a paused run resolves to. `kind`, `pauseData`, `ask` and `checkIn` are those of the first pause. */
export interface RunnerPauseOutcome extends Pick<Pause, 'kind' | 'pauseData' | 'ask' | 'checkIn'> {
  /** Tells it from an answer. `isPaused` looks for it. */
  readonly paused: true;
  /** All that the run waits for. */
  readonly pauses: readonly Pause[];
  /** Keep it, and pass it to `resume` with the answer. */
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
  /** Whether the call may run. */
  readonly approved: boolean;
  /** Who decided. */
  readonly by: string;
  /** On a refusal, the model is told this. */
  readonly note?: string;
  /** When, in ms since the epoch. */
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
  | {
      /** The call went through, and gave this. */
      readonly result: unknown;
    }
  | {
      /** The call failed, with this message. */
      readonly error: string;
    }
  | {
      /** Make the call again. */
      readonly retry: true;
    };
