// One runner, again and again.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { RunnerLike } from '../runner/catalog.js';
import { RunnerBase, type RunnerOptions } from '../runner/runner.js';
import { asPredicate, blueprintOf, checkedOptions, describeChild, runnerRule } from './parts.js';

/** Ends a loop by returning true. */
export type UntilGuard = (pass: {
  readonly iteration: number;
  readonly latestOutput: string;
  readonly startMs: number;
}) => boolean | Promise<boolean>;

/** The body's answer is its next message. After each pass it checks the count, then the time, then `until`. */
export class Loop extends RunnerBase {
  /** Begins a definition, which `build()` ends. */
  static create(options: RunnerOptions = {}): LoopBuilder {
    return new LoopBuilder(options);
  }
}

/** Collects the body and the limits of a `Loop`. */
export class LoopBuilder {
  readonly #options: RunnerOptions;
  #body: RunnerLike | undefined;
  #times: number | undefined;
  #forAtMostMs: number | undefined;
  #until: UntilGuard | undefined;

  constructor(options: RunnerOptions) {
    this.#options = checkedOptions('Loop', options);
  }

  /** Sets the body, once. */
  repeat(runner: RunnerLike): this {
    is.check('repeat(): the argument', runner, runnerRule);
    if (this.#body) throw invalidArgument('repeat() was already called, and can be called only once.');
    this.#body = runner;
    return this;
  }

  /** The most passes, kept within 1 to 500. 10 by default. */
  times(times: number): this {
    is.check('times(): the argument', times, is.anyNumber);
    // JSON has no form for NaN or Infinity.
    this.#times = Number.isFinite(times) ? times : 0;
    return this;
  }

  /** Begins no further pass after this long. */
  forAtMost(ms: number): this {
    is.check('forAtMost(): the argument', ms, is.finite);
    this.#forAtMostMs = ms;
    return this;
  }

  /** Ends the loop after a pass for which `guard` gives true. */
  until(guard: UntilGuard): this {
    is.check('until(): the argument', guard, is.func);
    this.#until = asPredicate(guard);
    return this;
  }

  /** Makes the runner. It needs a `repeat`. */
  build(): Loop {
    if (!this.#body) throw invalidArgument('A Loop needs a repeat().');
    const [body, times, forAtMostMs] = [
      { id: 'body', runner: this.#body, function: this.#until },
      this.#times,
      this.#forAtMostMs,
    ];
    return new Loop(
      blueprintOf('Loop', this.#options, [body], (identity, catalog) => ({
        loop: { identity, body: describeChild(body, catalog), times, forAtMostMs },
      })),
    );
  }
}
