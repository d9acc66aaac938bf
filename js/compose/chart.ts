// A runner made from stage functions of one's own.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { StageDefinition, StageWork } from '../generated/types.js';
import type { StageFunction, StageScope } from '../host/stage-scope.js';
import type { Catalog, RunnerLike } from '../runner/catalog.js';
import { RunnerBase, type RunnerOptions } from '../runner/runner.js';
import { asPredicate, blueprintOf, checkedOptions, runnerRule, stageIdRule } from './parts.js';

/** The keys of `State` that can hold a string. */
type TextKey<State> = { [Key in keyof State & string]: string extends State[Key] ? Key : never }[keyof State & string];

/** A runner as a stage. */
export interface Mount<State> {
  /** What the stage runs. */
  readonly runner: RunnerLike;
  /** The key that gets its answer. */
  readonly into: TextKey<State>;
  /** Gives its message. The chart's own by default. */
  readonly message?: StageFunction<State, string>;
}

/** A branch of a decider or a fork: logic, an effect, or a runner. */
export type Branch<State> =
  | StageFunction<State>
  | {
      /** Work that reaches the outside. A replay takes its writes from the recording. */
      readonly effect: StageFunction<State>;
    }
  | Mount<State>;

type Describe<T> = (catalog: Catalog) => T;

/** A runner whose stages are your own functions, over a state whose reads and writes are recorded. */
export class Chart extends RunnerBase {
  /** Begins a definition, which `build()` ends. `State` types the keys that stages read and write. */
  static create<State = Record<string, unknown>>(options: RunnerOptions = {}): ChartBuilder<State> {
    return new ChartBuilder(options);
  }
}

/** Collects the stages of a `Chart`, which run in the order in which they are added. */
export class ChartBuilder<State> {
  readonly #options: RunnerOptions;
  readonly #stages = new Map<string, Describe<StageWork>>();

  constructor(options: RunnerOptions) {
    this.#options = checkedOptions('Chart', options);
  }

  /** Logic that depends on the state alone. A replay runs it again. */
  stage(id: string, stage: StageFunction<State>): this {
    is.check('stage(): the function', stage, is.func);
    return this.#add(id, workOf(stage));
  }

  /** Work that reaches the outside, or reads a clock. A replay takes its writes from the recording. */
  effect(id: string, effect: StageFunction<State>): this {
    return this.#add(id, workOf({ effect }));
  }

  /** Runs another runner, and keeps its answer. */
  mount(id: string, runner: RunnerLike, options: Omit<Mount<State>, 'runner'>): this {
    return this.#add(id, workOf({ ...options, runner }));
  }

  /** Runs the one branch that `choose` names. */
  decider<Id extends string>(
    id: string,
    choose: StageFunction<State, NoInfer<Id>>,
    branches: Readonly<Record<Id, Branch<State>>>,
  ): this {
    is.check('decider(): the function', choose, is.func);
    const describe = branchesOf(branches);
    return this.#add(id, (catalog) => ({ decider: { choose: catalog.add(choose), branches: describe(catalog) } }));
  }

  /** Runs all the branches at once, and waits for them. The first to fail aborts the others. */
  fork(
    id: string,
    branches: Readonly<Record<string, Branch<State>>>,
    options: { readonly concurrency?: number } = {},
  ): this {
    is.checkOptions('fork()', options, { concurrency: is.positiveInteger });
    const [describe, { concurrency }] = [branchesOf(branches), options];
    return this.#add(id, (catalog) => ({ fork: { branches: describe(catalog), concurrency } }));
  }

  /** Goes back to the stage `to` while the condition holds. After `maxPasses`, 500 by default, the run fails. */
  loop(
    id: string,
    options: { readonly to: string; readonly while: StageFunction<State, boolean>; readonly maxPasses?: number },
  ): this {
    is.checkOptions('loop()', options, { to: is.text, while: is.func, maxPasses: is.positiveInteger }, 'to', 'while');
    const { to: target, maxPasses } = options;
    if (!this.#stages.has(target))
      throw invalidArgument(`The loop '${id}' goes back to '${target}', which is not an earlier stage.`);
    const condition = asPredicate(options.while);
    return this.#add(id, (catalog) => ({ backEdge: { target, condition: catalog.add(condition), maxPasses } }));
  }

  /** `answer` gives the chart's answer, after its last stage. */
  build(answer: StageFunction<State, string>): Chart {
    is.check('build(): the function that gives the answer', answer, is.func);
    const stages = [...this.#stages];
    return new Chart(
      blueprintOf('Chart', this.#options, [], (identity, catalog) => ({
        chart: {
          ...identity,
          stages: stages.map(([id, work]) => ({ id, work: work(catalog) })),
          answer: catalog.add(answer),
        },
      })),
    );
  }

  #add(id: string, work: Describe<StageWork>): this {
    is.check("A stage's id", id, stageIdRule);
    if (this.#stages.has(id)) throw invalidArgument(`Duplicate: the chart has a stage '${id}' already.`);
    this.#stages.set(id, work);
    return this;
  }
}

function branchesOf<State>(branches: Readonly<Record<string, Branch<State>>>): Describe<StageDefinition[]> {
  is.check('The branches', branches, [
    (value) => is.isObject(value) && Object.keys(value).length > 0,
    'an object of at least one branch',
  ]);
  const all = Object.entries(branches).map(
    ([id, branch]) => (is.check("A branch's id", id, stageIdRule), [id, workOf(branch)] as const),
  );
  return (catalog) => all.map(([id, work]) => ({ id, work: work(catalog) }));
}

function workOf<State>(branch: Branch<State>): Describe<StageWork> {
  // What a plain stage returns means nothing, and need not be JSON.
  const quietly = (stage: StageFunction<State>) => async (scope: StageScope<State>) => void (await stage(scope));
  if (typeof branch === 'function') return (catalog) => ({ logic: catalog.add(quietly(branch)) });
  is.check('A branch', branch, is.object);
  if ('effect' in branch) {
    is.checkOptions('An effect', branch, { effect: is.func }, 'effect');
    return (catalog) => ({ effect: catalog.add(quietly(branch.effect)) });
  }
  is.checkOptions(
    'A mounted runner',
    branch,
    { runner: runnerRule, into: is.text, message: is.func },
    'runner',
    'into',
  );
  const { runner, into, message } = branch;
  return (catalog) => ({ mount: { runner: catalog.placeOf(runner), into, message: catalog.addOptional(message) } });
}
