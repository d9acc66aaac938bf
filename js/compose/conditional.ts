// One runner out of several.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { RunnerLike } from '../runner/catalog.js';
import { RunnerBase, type RunnerOptions } from '../runner/runner.js';
import { addChild, asPredicate, blueprintOf, checkedOptions, type Child, describeChild } from './parts.js';

/** The first branch whose predicate holds gets the message. */
export class Conditional extends RunnerBase {
  /** Begins a definition, which `build()` ends. */
  static create(options: RunnerOptions = {}): ConditionalBuilder {
    return new ConditionalBuilder(options);
  }
}

/** Collects the branches of a `Conditional`. */
export class ConditionalBuilder {
  readonly #options: RunnerOptions;
  readonly #branches = new Map<string, Child>();
  #otherwise: Child | undefined;

  constructor(options: RunnerOptions) {
    this.#options = checkedOptions('Conditional', options);
  }

  /** Adds a branch. Predicates are tried in the order in which they were added. */
  when(
    id: string,
    predicate: (input: { readonly message: string }) => boolean | Promise<boolean>,
    runner: RunnerLike,
    name?: string,
  ): this {
    is.check('when(): the predicate', predicate, is.func);
    addChild(this.#branches, 'when()', { id, name, runner, function: asPredicate(predicate) });
    return this;
  }

  /** The branch for when no predicate holds. It is needed. */
  otherwise(id: string, runner: RunnerLike, name?: string): this {
    if (this.#otherwise) throw invalidArgument('otherwise() was already called, and can be called only once.');
    const branch = { id, name, runner };
    addChild(this.#branches, 'otherwise()', branch);
    this.#otherwise = branch;
    return this;
  }

  /** Makes the runner. It needs an `otherwise` and at least one `when`. */
  build(): Conditional {
    const guarded = [...this.#branches.values()].filter((branch) => branch !== this.#otherwise);
    if (guarded.length === 0) throw invalidArgument('A Conditional needs at least one when().');
    if (!this.#otherwise) throw invalidArgument('A Conditional needs an otherwise().');
    const branches = [...guarded, this.#otherwise];
    return new Conditional(
      blueprintOf('Conditional', this.#options, branches, (identity, catalog) => ({
        conditional: { identity, branches: branches.map((branch) => describeChild(branch, catalog)) },
      })),
    );
  }
}
