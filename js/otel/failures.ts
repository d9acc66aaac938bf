// Ending the spans of what failed.
//
// Events say that a step failed, but not with which code. A failure that ends the run unwinds without a pause, so a failed
// span is held for a microtask, and takes the run's code if the run has ended by then.

import { type Span, SpanStatusCode } from '@opentelemetry/api';
import { contain } from '../host/values.js';

/** The conventions' `error.type` for a failure of which no more is known. */
export const OTHER = '_OTHER';
export const TOOL_ERROR = 'tool_error';

export class Failures {
  readonly #keepsMessages: boolean;
  readonly #held: { span: Span; type: string; message: string | undefined; endTime: number }[] = [];

  /** An error's message may quote a prompt or a result, so it is content. */
  constructor(keepsMessages: boolean) {
    this.#keepsMessages = keepsMessages;
  }

  hold(span: Span, type: string, message?: string): void {
    const isFirst = this.#held.push({ span, type, message, endTime: performance.now() }) === 1;
    if (isFirst) queueMicrotask(() => contain(() => this.release(), undefined));
  }

  /** `runCode` is that of the run's own failure. */
  release(runCode?: string): void {
    const isStopped = runCode === 'ERR_RUN_ABORTED' || runCode === 'ERR_RUN_TIMEOUT';
    for (const { span, type, message, endTime } of this.#held.splice(0)) {
      // A tool's own failure never ends the run.
      span.setAttribute('error.type', type === TOOL_ERROR && !isStopped ? type : (runCode ?? type));
      span.setStatus({ code: SpanStatusCode.ERROR, message: this.#keepsMessages ? message : undefined });
      span.end(endTime);
    }
  }
}
