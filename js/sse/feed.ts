// The frames of one run, from when they are made until the client takes them.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { AgentfootprintEvent } from '../events/types.js';
import type { EventMeta } from '../generated/types.js';
import type { Task } from '../host/task.js';
import { ignore, isThenable, messageOf } from '../host/values.js';
import { RunHandle } from '../runner/handle.js';
import type { RunFollower } from '../runner/in-flight.js';
import type { Runner } from '../runner/runner.js';
import { encodeSSE, HEARTBEAT } from './frames.js';
import type { SSEOptions } from './options.js';

const TOKEN = 'agentfootprint.stream.token';
const MODEL_CALL = 'agentfootprint.stream.llm_start';

export class Feed implements RunFollower {
  readonly #source: Runner | RunHandle;
  readonly #options: SSEOptions;
  #frames: string[] = [];
  /** The frames before this one have been taken. */
  #next = 0;
  #chars = 0;
  #hasTokens = false;
  #hasCalledModel = false;
  /** The run, unless it was over before the feed began. */
  #run: Task | undefined;
  #lastMeta: EventMeta | undefined;
  #ending: { readonly error?: unknown } | undefined;
  #unsubscribe: (() => void) | undefined;
  #heartbeat: ReturnType<typeof setInterval> | undefined;
  readonly #waiting: (() => void)[] = [];

  constructor(source: Runner | RunHandle, options: SSEOptions) {
    [this.#source, this.#options] = [source, { ...options }];
    if (source instanceof RunHandle) {
      if (!source.task.isOver) this.#run = source.task;
      this.#subscribe();
      source.result.then(
        (outcome) => this.end(true, outcome),
        () => this.end(false, undefined),
      );
      return;
    }
    if (source.runs.all.size > 1) throw overlap();
    source.runs.followers.add(this);
    if (source.runs.all.size === 1) this.begin();
  }

  /** A run of the runner is about to begin. A `Response` may not have begun to read by then. */
  begin(): void {
    const [run, other] = (this.#source as Runner).runs.all;
    if (other) return this.#fail(overlap());
    this.#run = run as Task;
    this.#subscribe();
  }

  end(isSuccess: boolean, outcome: unknown): void {
    const { format, filter } = this.#options;
    if (isSuccess && typeof outcome === 'string' && outcome !== '' && !this.#hasTokens) {
      // As with a handle's `textStream`, a model that does not stream still gives its answer.
      if (format === 'text' && !filter) this.#push(outcome);
      // A finished durable key has an answer, and no event that holds it.
      else if (!this.#hasCalledModel && this.#run && !this.#ending)
        this.#send(tokenOf(outcome, this.#run, this.#lastMeta));
    }
    this.#finish();
  }

  /** The client has gone. */
  cancel(reason?: unknown): void {
    if (this.#ending === undefined && this.#source instanceof RunHandle) this.#source.abort(reason);
    [this.#frames, this.#next, this.#chars] = [[], 0, 0];
    this.#finish();
  }

  /** The next frame, or with `all` every frame that waits. Nothing once the stream has ended. */
  async take(all: boolean): Promise<string | undefined> {
    this.#startReading();
    while (this.#next === this.#frames.length) {
      if (this.#ending && 'error' in this.#ending) throw this.#ending.error;
      if (this.#ending) return undefined;
      await new Promise<void>((wake) => this.#waiting.push(wake));
    }
    const text = all ? this.#frames.slice(this.#next).join('') : (this.#frames[this.#next] as string);
    this.#next = all ? this.#frames.length : this.#next + 1;
    this.#chars -= text.length;
    if (this.#next * 2 >= this.#frames.length) [this.#frames, this.#next] = [this.#frames.slice(this.#next), 0];
    return text;
  }

  #startReading(): void {
    const { heartbeatMs } = this.#options;
    this.#subscribe();
    if (heartbeatMs && this.#ending === undefined)
      this.#heartbeat ??= setInterval(() => this.#chars === 0 && this.#push(HEARTBEAT), heartbeatMs);
  }

  #subscribe(): void {
    if (this.#ending !== undefined) return;
    const listener = (event: AgentfootprintEvent): void => {
      this.#lastMeta = event.meta;
      this.#hasCalledModel ||= event.type === MODEL_CALL;
      if (format !== 'text' || event.type === TOKEN) this.#send(event);
    };
    const { format, filter } = this.#options;
    this.#unsubscribe ??=
      format === 'text' && !filter ? this.#source.on(TOKEN, listener) : this.#source.on('*', listener);
  }

  #send(event: AgentfootprintEvent): void {
    const { filter, format, eventName } = this.#options;
    let name: string;
    try {
      this.#hasTokens ||= event.type === TOKEN;
      if (filter && !passes(filter(event))) return;
      name = eventName ? eventName(event) : event.type;
      is.check('Its result', name, is.string);
    } catch (cause) {
      const message = `The \`filter\` or \`eventName\` of toSSE() failed: ${messageOf(cause)}`;
      return this.#fail(new AgentFootprintError('ERR_CALLBACK', message, { cause }));
    }
    this.#push(format === 'text' && event.type === TOKEN ? event.payload.content : frameOf(name, event));
  }

  #push(frame: string): void {
    if (this.#ending !== undefined || frame === '') return;
    const { maxBufferedChars = 2 ** 24 } = this.#options;
    if (this.#chars > maxBufferedChars) {
      const message = `The client fell more than ${maxBufferedChars} characters behind, which is \`maxBufferedChars\`.`;
      return this.#fail(new AgentFootprintError('ERR_LIMIT', message));
    }
    this.#frames.push(frame);
    this.#chars += frame.length;
    this.#wake();
  }

  #fail(error: AgentFootprintError): void {
    if (this.#ending !== undefined) return;
    this.cancel(error);
    this.#ending = { error };
  }

  #finish(): void {
    this.#ending ??= {};
    this.#unsubscribe?.();
    clearInterval(this.#heartbeat);
    if (!(this.#source instanceof RunHandle)) this.#source.runs.followers.delete(this);
    this.#wake();
  }

  #wake(): void {
    while (this.#waiting.length > 0) this.#waiting.shift()?.();
  }
}

/** A whole answer as the token of no iteration. It has the context of the run's last event, if there was one. */
function tokenOf(content: string, run: Task, last: EventMeta | undefined): AgentfootprintEvent {
  const place = { runtimeStageId: '', subflowPath: [], compositionPath: [] };
  const meta = { runOffsetMs: 0, runId: run.parts.runId as string, ...last, ...place, wallClockMs: Date.now() };
  return { type: TOKEN, payload: { iteration: 0, tokenIndex: 0, content }, meta };
}

function passes(verdict: unknown): boolean {
  if (!isThenable(verdict)) return Boolean(verdict);
  // A promise is truthy, and would send the client what the filter is there to hold back.
  verdict.then(undefined, ignore);
  throw new TypeError('a filter must be synchronous');
}

/** A payload of the user's that JSON cannot hold costs the client that payload, and not the stream. */
function frameOf(name: string, event: AgentfootprintEvent): string {
  try {
    return encodeSSE(name, event);
  } catch (error) {
    return encodeSSE(name, { ...event, payload: { unserializable: messageOf(error) } });
  }
}

function overlap(): AgentFootprintError {
  return new AgentFootprintError(
    'ERR_AMBIGUOUS_RUN',
    'toSSE(runner) cannot tell which run is meant, because runs of this runner overlap. Begin each with runner.start(), and pass the handle that it returns.',
  );
}
