// The definitions of a runner and of all the runners in it, with the values that they refer to.

import type { RunnerDefinition } from '../generated/types.js';
import { Slots } from '../host/slots.js';
import type { RunOptions } from './input.js';
import type { RunResult } from './runner.js';

/** A runner, or any object with such a method. One of your own is a single step in a recording. */
export interface RunnerLike {
  /** Identifies the runner in recordings. */
  readonly id?: string;
  /** Answers one message. */
  run(input: { readonly message: string }, options?: RunOptions): RunResult | Promise<RunResult>;
}

/** How each of the library's runners describes itself. */
export const describers = new WeakMap<object, (catalog: Catalog) => RunnerDefinition>();

export class Catalog extends Slots {
  /** Children come before their parents. */
  readonly definitions: RunnerDefinition[] = [];
  readonly #places = new Map<RunnerLike, number>();

  placeOf(runner: RunnerLike): number {
    let place = this.#places.get(runner);
    if (place === undefined) {
      const id = typeof runner.id === 'string' ? runner.id : 'runner';
      const definition = describers.get(runner)?.(this) ?? { foreign: { id, slot: this.add(runner) } };
      this.#places.set(runner, (place = this.definitions.push(definition) - 1));
    }
    return place;
  }
}
