// Runners one after another.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { RunnerLike } from '../runner/catalog.js';
import { RunnerBase, type RunnerOptions } from '../runner/runner.js';
import { addChild, blueprintOf, checkedOptions, type Child, describeChild } from './parts.js';

type Pipe = (previous: string) => { readonly message: string } | Promise<{ readonly message: string }>;

/** Each step's answer is the next step's message, and the last is the answer. */
export class Sequence extends RunnerBase {
  /** Begins a definition, which `build()` ends. */
  static create(options: RunnerOptions = {}): SequenceBuilder {
    return new SequenceBuilder(options);
  }
}

/** Collects the steps of a `Sequence`. */
export class SequenceBuilder {
  readonly #options: RunnerOptions;
  readonly #steps = new Map<string, Child>();
  #pipe: Pipe | undefined;

  constructor(options: RunnerOptions) {
    this.#options = checkedOptions('Sequence', options);
  }

  /** Adds the next step, under an id of its own. */
  step(id: string, runner: RunnerLike): this {
    addChild(this.#steps, 'step()', { id, runner, function: this.#pipe });
    this.#pipe = undefined;
    return this;
  }

  /** Makes the next step's input from the previous answer. */
  pipeVia(pipe: Pipe): this {
    is.check('pipeVia(): the argument', pipe, is.func);
    if (this.#pipe) throw invalidArgument('pipeVia() was called twice with no step between.');
    this.#pipe = pipe;
    return this;
  }

  /** Makes the runner. It needs at least one step. */
  build(): Sequence {
    if (this.#steps.size === 0) throw invalidArgument('A Sequence needs at least one step().');
    if (this.#pipe) throw invalidArgument('pipeVia() must be followed by a step().');
    const steps = [...this.#steps.values()];
    return new Sequence(
      blueprintOf('Sequence', this.#options, steps, (identity, catalog) => ({
        sequence: { identity, steps: steps.map((step) => describeChild(step, catalog)) },
      })),
    );
  }
}
