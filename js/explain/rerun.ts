// Running a runner against a recording.

import * as is from '../check.js';
import { AgentFootprintError, errorOf, type Fault, invalidArgument } from '../errors.js';
import type { Divergence, ForkDefinition, Piece } from '../generated/types.js';
import type { Task } from '../host/task.js';
import { BoundaryRecorder } from '../observe/boundaries.js';
import { type Recording } from '../observe/record-run.js';
import { readRedaction, redactRule } from '../observe/redaction.js';
import type { RunOptions } from '../runner/input.js';
import { type Runner, RunnerBase } from '../runner/runner.js';
import { journalOf, type SavedRecording } from './journal.js';

/** What `replay` takes. */
export interface ReplayOptions extends Pick<RunOptions, 'signal'> {
  /** The patterns that the recording was made with. */
  readonly redact?: readonly (string | RegExp)[];
}

/** A run that failed replays as `ok` if it fails in the same way; `failure` then says how. */
export type ReplayResult =
  | {
      /** The runner did just what the recording has. */
      readonly ok: true;
      /** The answer, if the run gave one. */
      readonly output: string | undefined;
      /** How the run failed, both then and now. */
      readonly failure?: AgentFootprintError;
    }
  | {
      /** The runner did something else. */
      readonly ok: false;
      /** The first thing that differed. */
      readonly divergence: Divergence;
    };

/** What `fork` takes. */
export interface ForkOptions extends ReplayOptions {
  /** The model call from which the run is live, counted from 1. The last by default. */
  readonly call?: number;
  /** The ids of pieces to take out, as `contextAt` gives them. */
  readonly without?: readonly string[];
  /** New text for pieces, by id. */
  readonly replace?: Readonly<Record<string, string>>;
  /** What a tool call does that the recording does not have: stop the fork, by default, or run for real. */
  readonly tools?: 'recorded' | 'live';
}

/** How a fork ended. */
export interface ForkResult {
  /** The forked run's answer. */
  readonly output: string;
  /** The forked run, which can be explained and forked in turn. */
  readonly recording: Recording;
  /** The pieces of the forked call that redaction changed, and that the model therefore got masked. */
  readonly masked: readonly Piece[];
}

interface Ending {
  readonly isSuccess: boolean;
  readonly outcome: unknown;
  readonly divergence?: Divergence;
  readonly halt?: Fault;
  readonly masked?: Piece[];
}

/** Runs today's runner against a recording, offline. No model or tool is called, and no listener. */
export async function replay(
  runner: Runner,
  recording: SavedRecording,
  options: ReplayOptions = {},
): Promise<ReplayResult> {
  is.checkOptions('replay()', options, { redact: redactRule, signal: is.abortSignal });
  const { isSuccess, outcome, divergence } = await rerun(runner, recording, options, null);
  if (divergence) return { ok: false, divergence };
  return isSuccess
    ? { ok: true, output: outcome as string }
    : { ok: true, output: undefined, failure: outcome as AgentFootprintError };
}

/**
 * Replays up to a model call, and goes on live from there with pieces taken out or replaced.
 * If it rejects after it has begun, the error's `recording` shows how far it got.
 */
export async function fork(runner: Runner, recording: SavedRecording, options: ForkOptions = {}): Promise<ForkResult> {
  is.checkOptions('fork()', options, {
    call: is.positiveInteger,
    without: is.listOf(is.string),
    replace: is.strings,
    tools: is.oneOf('recorded', 'live'),
    redact: redactRule,
    signal: is.abortSignal,
  });
  const { call, without = [], replace = {}, tools } = options;
  const { strings, find } = readRedaction(options.redact);
  const recorder = new BoundaryRecorder({ kind: 'recording', id: 'boundary', redact: strings }, find);
  const definition = { call, without: [...without], replace: Object.entries(replace), hasLiveTools: tools === 'live' };
  const {
    isSuccess,
    outcome,
    divergence,
    halt,
    masked = [],
  } = await rerun(runner, recording, options, definition, recorder);

  const core = runner.core.in(recorder.home);
  const forked = recorder.use((own) => own.recording(core, find) as Recording);
  if (isSuccess && !divergence && !halt) return { output: outcome as string, recording: forked, masked };
  const message = `The runner no longer matches the recording before the fork. ${divergence?.summary ?? ''}`;
  const diverged = divergence && Object.assign(new AgentFootprintError('ERR_DIVERGED', message), { divergence });
  // Not enumerable, so that logging the error does not print the whole run.
  throw Object.defineProperty(diverged ?? (halt ? errorOf(halt) : (outcome as Error)), 'recording', {
    value: forked,
    configurable: true,
  });
}

async function rerun(
  runner: Runner,
  recording: SavedRecording,
  options: ReplayOptions,
  fork: ForkDefinition | null,
  recorder?: BoundaryRecorder,
): Promise<Ending> {
  if (!(runner instanceof RunnerBase))
    throw invalidArgument(`The first argument must be a built runner, but is ${is.describe(runner)}.`);
  const { data, json } = journalOf(recording);
  const { strings, find } = readRedaction(options.redact);
  const ending = await new Promise<Ending>((resolve) => {
    is.checkFields("The recording's input", data.input, { message: is.text }, 'message');
    const task: Task = runner.launchUnobserved(data, { signal: options.signal }, (isSuccess, outcome, conclusion) =>
      resolve({ isSuccess, outcome, ...(conclusion as object | undefined) }),
    );
    try {
      task.enter((exports) => exports.rerun(task.id, json, JSON.stringify(fork), JSON.stringify(strings), find));
    } catch (error) {
      // Aborted before its first stage, the run touches nothing.
      task.abort(error);
      throw error;
    }
    recorder?.watch(task);
    task.wake();
  });
  const wasStopped =
    options.signal?.aborted === true || (ending.outcome as Partial<Fault> | undefined)?.code === 'ERR_INSTANCE_LOST';
  if (!ending.isSuccess && wasStopped) throw ending.outcome;
  return ending;
}
