// Tracing a wrong answer to the context that caused it.

import * as is from '../check.js';
import type {
  BacktrackDefinition,
  BacktrackProgress,
  BacktrackResult,
  LLMResponse,
  WrongDefinition,
} from '../generated/types.js';
import { Slots } from '../host/slots.js';
import { settling, Task } from '../host/task.js';
import { contain } from '../host/values.js';
import { describeProvider } from '../providers/native.js';
import type { LLMProvider } from '../providers/types.js';
import { journalOf, type SavedRecording } from './journal.js';

export const DEFAULT_MAX_CALLS = 200;

/** What `backtrack` takes. */
export interface BacktrackOptions {
  /** The model to ask again. */
  readonly provider: LLMProvider;
  /** Text that a wrong reply contains, an expression that it matches, or a function that judges it. */
  readonly wrong: string | RegExp | ((reply: LLMResponse) => boolean | Promise<boolean>);
  /** The model call whose reply was wrong, counted from 1. The last by default. */
  readonly call?: number;
  /** Replaces the recorded model's name. */
  readonly model?: string;
  /** How often the model's answer flips by chance, below 0.5. With 0, nothing is asked twice. It is estimated by default. */
  readonly noise?: number;
  /** The most model calls to make. 200 by default. */
  readonly maxCalls?: number;
  /** Go on to the sentence within a piece. On by default. */
  readonly narrow?: boolean;
  /** Go on to what caused a tool result or an earlier reply. On by default. */
  readonly follow?: boolean;
  /** Aborting it ends the search. */
  readonly signal?: AbortSignal;
  /** Called after each model call. What it throws is ignored. */
  readonly onProgress?: (progress: BacktrackProgress) => unknown;
}

/** Finds the pieces of context that caused a wrong reply, by asking the model again without them. It never runs a tool. */
export function backtrack(recording: SavedRecording, options: BacktrackOptions): Promise<BacktrackResult> {
  return new Promise((resolve, reject) => {
    const slots = new Slots();
    const definition = JSON.stringify(describe(options, slots));
    const { json } = journalOf(recording);
    const task = new Task(slots, {
      onEnd: settling(resolve, reject),
    });
    task.begin((exports) => exports.backtrack(task.id, task, json, definition));
    task.abortOn(options.signal);
    task.wake();
  });
}

function describe(options: BacktrackOptions, slots: Slots): BacktrackDefinition {
  const rules: is.Rules<BacktrackOptions> = {
    provider: is.object,
    wrong: is.either(is.text, is.either(is.regExp, is.func)),
    call: is.positiveInteger,
    model: is.text,
    noise: [(value) => typeof value === 'number' && value >= 0 && value < 0.5, 'a rate from 0 to below 0.5'],
    maxCalls: is.positiveInteger,
    narrow: is.boolean,
    follow: is.boolean,
    signal: is.abortSignal,
    onProgress: is.func,
  };
  is.checkOptions('backtrack()', options, rules, 'provider', 'wrong');
  const {
    provider,
    wrong,
    call,
    model,
    noise,
    maxCalls = DEFAULT_MAX_CALLS,
    narrow = true,
    follow = true,
    onProgress,
  } = options;
  const report = onProgress && ((progress: BacktrackProgress): void => contain(onProgress, progress));
  return {
    provider: describeProvider(provider, slots),
    wrong: describeWrong(wrong, slots),
    call,
    model,
    noise,
    maxCalls,
    narrow,
    follow,
    onProgress: slots.addOptional(report),
  };
}

function describeWrong(wrong: BacktrackOptions['wrong'], slots: Slots): WrongDefinition {
  if (typeof wrong === 'string') return { text: wrong };
  if (typeof wrong !== 'function') return { pattern: slots.add(wrong) };
  return { judge: slots.add(async (reply: LLMResponse) => Boolean(await wrong(reply))) };
}
