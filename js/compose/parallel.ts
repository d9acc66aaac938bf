// Runners side by side.

import { describeModel } from '../agent/model.js';
import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { MergeDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import type { LLMProvider } from '../providers/types.js';
import type { RunnerLike } from '../runner/catalog.js';
import { RUNNER_RULES, RunnerBase, type RunnerOptions } from '../runner/runner.js';
import { addChild, blueprintOf, type Child, describeChild } from './parts.js';

/** What `Parallel.create` takes. */
export interface ParallelOptions extends RunnerOptions {
  /** How many branches may run at once. All of them by default. */
  readonly concurrency?: number;
}

/** A branch's name, and whether the run can do without it. */
export interface BranchOptions {
  /** Shown in events and recordings. */
  readonly name?: string;
  /** If it fails, the other branches are aborted and the run fails. */
  readonly required?: boolean;
}

/** How a branch ended. */
export type BranchOutcome =
  | {
      /** The branch answered. */
      readonly ok: true;
      /** Its answer. */
      readonly value: string;
    }
  | {
      /** The branch failed. */
      readonly ok: false;
      /** The message of its failure. */
      readonly error: string;
    };

/** Makes one answer from those of the branches, by id. */
export type MergeFn<Result = string> = (results: Readonly<Record<string, Result>>) => string | Promise<string>;

/** The model call that merges. It gets `prompt`, and then a line `<id>answer</id>` for each branch. */
export interface MergeWithLLMOptions {
  /** The provider that is asked to merge. */
  readonly provider: LLMProvider;
  /** The model's name, as the provider knows it. */
  readonly model: string;
  /** Says how to merge the answers. */
  readonly prompt: string;
  /** How freely the model samples. 0 is the most repeatable. */
  readonly temperature?: number;
  /** The most tokens of one reply. */
  readonly maxTokens?: number;
}

export type Merge = (slots: Slots) => MergeDefinition;

export function mergeWithFn(merge: MergeFn): Merge {
  is.check('The merge function', merge, is.func);
  return (slots) => ({ answers: slots.add(merge) });
}

export function mergeWithLLM(options: MergeWithLLMOptions): Merge {
  const rules = {
    provider: is.object,
    model: is.text,
    prompt: is.text,
    temperature: is.finite,
    maxTokens: is.positiveInteger,
  };
  is.checkOptions('mergeWithLLM()', options, rules, 'provider', 'model', 'prompt');
  const { prompt, ...model } = options;
  return (slots) => ({ llm: { model: describeModel(model, slots), prompt } });
}

/** Every branch gets the same message at once, and a merge makes one answer of theirs. */
export class Parallel extends RunnerBase {
  /** Begins a definition, which `build()` ends. */
  static create(options: ParallelOptions = {}): ParallelBuilder {
    return new ParallelBuilder(options);
  }
}

/** Collects the branches and the merge of a `Parallel`. */
export class ParallelBuilder {
  readonly #options: ParallelOptions;
  readonly #branches = new Map<string, Child>();
  #merge: Merge | undefined;

  constructor(options: ParallelOptions) {
    is.checkOptions('Parallel.create()', options, { ...RUNNER_RULES, concurrency: is.positiveInteger });
    this.#options = { ...options };
  }

  /** Adds a branch under an id of its own. A string for `options` is its name. */
  branch(id: string, runner: RunnerLike, options: string | BranchOptions = {}): this {
    const settings = typeof options === 'string' ? { name: options } : options;
    is.checkOptions('branch()', settings, { name: is.text, required: is.boolean });
    addChild(this.#branches, 'branch()', { ...settings, id, runner });
    return this;
  }

  /** Merges the answers. If any branch fails, the run does, once all have ended. */
  mergeWithFn(merge: MergeFn): this {
    return this.#setMerge(mergeWithFn(merge));
  }

  /** Merges the outcomes, failures included. Only a `required` branch can then fail the run. */
  mergeOutcomesWithFn(merge: MergeFn<BranchOutcome>): this {
    is.check('The merge function', merge, is.func);
    return this.#setMerge((slots) => ({ outcomes: slots.add(merge) }));
  }

  /** Has a model merge the answers. If any branch fails, the run does, once all have ended. */
  mergeWithLLM(options: MergeWithLLMOptions): this {
    return this.#setMerge(mergeWithLLM(options));
  }

  #setMerge(merge: Merge): this {
    if (this.#merge) throw invalidArgument('A Parallel has one merge, and this one has it already.');
    this.#merge = merge;
    return this;
  }

  /** Makes the runner. It needs a merge and at least two branches. */
  build(): Parallel {
    const [branches, merge, { concurrency }] = [[...this.#branches.values()], this.#merge, this.#options];
    if (branches.length < 2) throw invalidArgument('A Parallel needs at least 2 branches.');
    if (!merge)
      throw invalidArgument('A Parallel needs a merge: mergeWithFn(), mergeOutcomesWithFn() or mergeWithLLM().');
    return new Parallel(
      blueprintOf('Parallel', this.#options, branches, (identity, catalog) => ({
        parallel: {
          identity,
          branches: branches.map((branch) => describeChild(branch, catalog)),
          merge: merge(catalog),
          concurrency,
        },
      })),
    );
  }
}
