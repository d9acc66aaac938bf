// Running one of the user's stage functions on a copy of its chart's state.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { Task } from './task.js';

/** What a stage function is given. State is JSON, so `get` gives a copy. */
export interface StageScope<State> {
  /** The message that the chart was run with. */
  readonly message: string;
  /** Aborts when the run does, or when another branch of the fork fails. */
  readonly signal: AbortSignal;
  /** The read is recorded. */
  get<Key extends keyof State & string>(key: Key): State[Key] | undefined;
  /** Other stages see the value once this one has ended. `undefined` removes the key. */
  set<Key extends keyof State & string>(key: Key, value: State[Key] | undefined): void;
  /** Fires an event of your own, as part of the run. */
  emit(name: string, payload: object): void;
}

/** The work of a stage, a decider or a branch of a `Chart`. */
export type StageFunction<State = Record<string, unknown>, Result = unknown> = (
  scope: StageScope<State>,
) => Result | Promise<Result>;

type Entries = { key: string; json: string }[];

/** @internal */
export async function runStage(
  task: Task,
  ticket: number,
  stage: StageFunction,
  state: [string, string][],
  message: string,
): Promise<{ reads: Entries; writes: Entries; result: unknown }> {
  const [before, reads, writes] = [new Map(state), new Map<string, string>(), new Map<string, string>()];
  let hasEnded = false;
  const checkKey = (key: string): void => {
    if (hasEnded)
      throw invalidArgument('This stage has ended, so its scope can no longer be used. Await the work inside it.');
    is.check('A state key', key, is.text);
  };
  const result = await stage({
    message,
    get signal() {
      return task.signal(ticket);
    },
    get(key) {
      checkKey(key);
      const json = writes.get(key) ?? before.get(key) ?? '';
      if (!writes.has(key)) reads.set(key, json);
      return json === '' ? undefined : (JSON.parse(json) as unknown);
    },
    set(key, value) {
      checkKey(key);
      writes.set(key, value === undefined ? '' : is.toJson(`The value of '${key}'`, value));
    },
    emit(name, payload) {
      is.check('emit(): `name`', name, is.text);
      is.check('emit(): `payload`', payload, is.object);
      task.note(ticket, { name, payload: is.toJson('emit(): `payload`', payload) });
    },
  });
  hasEnded = true;
  const entries = (all: Map<string, string>): Entries => Array.from(all, ([key, json]) => ({ key, json }));
  return { reads: entries(reads), writes: entries(writes), result };
}
