// The JavaScript half of one piece of work in wasm: a run, or a provider call of its own.
// It performs what the core asks for, and holds every value that the core refers to meanwhile.

import type { StoreSession } from '../durable/session.js';
import type { AgentFootprintError, Fault } from '../errors.js';
import type { Hook, HostOp, HostSlot, MemoryIdentity } from '../generated/types.js';
import type { Exports } from '../wasm/exports.js';
import { type Instance, instance } from '../wasm/instance.js';
import { TapeReader } from '../wasm/tape.js';
import { onAbort } from './abort.js';
import { errorFor } from './faults.js';
import { operations } from './operations.js';
import { Slots } from './slots.js';
import { describeThrown, ignore, isThenable, jsonOf, MAX_VALUE_CHARS, messageOf } from './values.js';

// The members of the core's `Settlement`.
const TEXT = 0;
const JSON_TEXT = 1;
const THROWN = 2;

/** The ticket under which the reason for an abort is kept. The core's own tickets are higher. */
const ABORT_REASON = 2 ** 24 - 1;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const DRAIN_MS = 1000;

let lastId = 0;

export interface Audience {
  fire(listener: number, event: unknown): void;
}

/** The parts that only some tasks have. */
export interface TaskParts {
  readonly runId?: string;
  readonly sessionId?: string;
  readonly identity?: MemoryIdentity;
  readonly store?: StoreSession;
  readonly audiences?: readonly Audience[];
  readonly notify?: (hook: Hook, event: unknown) => void;
  readonly onChunk?: (text: string, isThinking: boolean) => void;
  /** The last stage is done, and the run's log is about to close. */
  readonly onConclude?: () => void;
  readonly onEnd: (isSuccess: boolean, outcome: unknown, extra: unknown) => void;
}

/** An `onEnd` that settles a promise. */
export function settling<T>(resolve: (value: T) => void, reject: (error: unknown) => void): TaskParts['onEnd'] {
  return (isSuccess, outcome) => (isSuccess ? resolve(outcome as T) : reject(outcome));
}

export class Task {
  readonly id = (lastId = (lastId + 1) >>> 0);
  readonly home: Instance = instance();
  readonly parts: TaskParts;
  isOver = false;
  /** Runs each operation and request, for a tracer that makes a span active around it. */
  around: (<T>(op: HostOp | 'fetch', ticket: number, operands: unknown[], work: () => T) => T) | undefined;
  readonly #tape = new TapeReader(this.home.strings, this);
  #event: unknown;
  #meta: unknown;
  #slots: Slots;
  #ownsSlots = false;
  #kept: Map<number, unknown> | undefined;
  #lastResult = 0;
  /** An operation's controller is made only if its code looks at the signal. `null` marks one abandoned before that. */
  #controllers: Map<number, AbortController | null> | undefined;
  #timers: Map<number, ReturnType<typeof setTimeout>> | undefined;
  #releases: (() => void)[] | undefined;
  #stop: { readonly reason: unknown } | undefined;
  #deadline: { readonly at: number; readonly expire: () => void } | undefined;

  constructor(slots: Slots, parts: TaskParts) {
    this.#slots = slots;
    this.parts = parts;
  }

  /** `create` makes the task in wasm. It begins to run at the next `poll`. */
  begin(create: (exports: Exports) => void): void {
    this.home.call(create);
    this.home.dependents.add(this);
  }

  poll(): void {
    this.enter((exports) => exports.poll(this.id));
  }

  /** Calls into wasm for this task. If that traps, the task hears of it through `lose`. */
  enter(work: (exports: Exports) => void): void {
    try {
      if (!this.isOver) this.home.call(work);
    } catch (error) {
      if (this.home.loss === undefined) throw error;
    }
  }

  abortOn(signal: AbortSignal | undefined): void {
    if (signal?.aborted) this.abort(signal.reason);
    else if (signal) (this.#releases ??= []).push(onAbort(signal, () => this.abort(signal.reason)));
  }

  abortAfter(ms: number): void {
    const message = `The run timed out after ${ms} ms.`;
    const expire = (): void => this.#halt('ERR_RUN_TIMEOUT', message, new DOMException(message, 'TimeoutError'));
    // A run that never waits for real gives no timer a turn, so each operation checks the time too.
    this.#deadline = { at: Date.now() + ms, expire };
    this.setTimer(ABORT_REASON, ms, expire);
  }

  abort(reason: unknown = new DOMException('This operation was aborted', 'AbortError')): void {
    const isTimeout = (reason as Partial<Error> | null)?.name === 'TimeoutError';
    this.#halt(isTimeout ? 'ERR_RUN_TIMEOUT' : 'ERR_RUN_ABORTED', `The run was aborted: ${messageOf(reason)}`, reason);
  }

  #halt(code: Fault['code'], message: string, reason: unknown): void {
    if (this.#stop || this.isOver) return;
    this.keep(ABORT_REASON, reason);
    this.enter((exports) => exports.abort(this.id, code, message, ABORT_REASON));
    this.#signalAll(reason);
  }

  #signalAll(reason: unknown): void {
    this.#stop ??= { reason };
    for (const controller of this.#controllers?.values() ?? []) controller?.abort(reason);
  }

  lose(error: AgentFootprintError): void {
    this.#signalAll(error);
    this.#end(false, error, undefined);
  }

  #end(isSuccess: boolean, outcome: unknown, extra: unknown): void {
    if (this.isOver) return;
    this.isOver = true;
    this.home.dependents.delete(this);
    this.#timers?.forEach((timer) => clearTimeout(timer));
    this.#releases?.forEach((release) => release());
    this.#kept = undefined;
    void this.parts.store?.release();
    this.parts.onEnd(isSuccess, outcome, extra);
  }

  // What the operations use.

  slot<T>(slot: HostSlot): T {
    return this.#slots.get<T>(slot);
  }

  /** The table, for adding values that last as long as this task. */
  get ownSlots(): Slots {
    if (!this.#ownsSlots) [this.#slots, this.#ownsSlots] = [new Slots(this.#slots), true];
    return this.#slots;
  }

  keep(ticket: number, value: unknown): void {
    (this.#kept ??= new Map()).set(ticket, value);
  }

  take(ticket: number): unknown {
    const value = this.kept(ticket);
    this.#kept?.delete(ticket);
    return value;
  }

  /** Aborts when the run does, or when the core no longer wants the operation's outcome. */
  signal(ticket: number): AbortSignal {
    const known = (this.#controllers ??= new Map<number, AbortController | null>()).get(ticket);
    if (known) return known.signal;
    const controller = new AbortController();
    this.#controllers.set(ticket, controller);
    if (this.#stop || known === null) controller.abort(this.#stop?.reason);
    return controller.signal;
  }

  setTimer(ticket: number, ms: number, expire: () => void): void {
    const timers = (this.#timers ??= new Map());
    timers.set(
      ticket,
      setTimeout(() => timers.delete(ticket) && expire(), Math.min(ms, LONGEST_TIMER_MS)),
    );
  }

  note(ticket: number, value: unknown): void {
    let encoded: readonly [number, string];
    try {
      encoded = encode(value);
    } catch (error) {
      encoded = [TEXT, `[unusable payload: ${messageOf(error)}]`];
    }
    this.enter((exports) => exports.note(this.id, ticket, encoded[0], encoded[1]));
  }

  // What the core calls. None of it may throw.

  perform(ticket: number, words: Uint32Array): void {
    const tape = this.#tape.load(words);
    const op = tape.next() as HostOp;
    const a = tape.next() as never;
    const b = tape.next() as never;
    const c = tape.next() as never;
    const d = tape.next() as never;
    const e = tape.next() as never;
    if (this.#deadline && Date.now() >= this.#deadline.at) this.#deadline.expire();
    if (this.isOver) return;
    try {
      const result: unknown = this.around
        ? this.#performAround(op, ticket, [a, b, c, d, e])
        : operations[op](this, ticket, a, b, c, d, e);
      if (!isThenable(result)) return this.#answer(op, ticket, result);
      Promise.resolve(result).then(
        (value) => this.#answer(op, ticket, value),
        (thrown) => this.#refuse(ticket, thrown),
      );
    } catch (thrown) {
      this.#refuse(ticket, thrown);
    }
  }

  #performAround(op: HostOp, ticket: number, operands: [never, never, never, never, never]): unknown {
    return this.around?.(op, ticket, operands, () => operations[op](this, ticket, ...operands));
  }

  #answer(op: HostOp, ticket: number, value: unknown): void {
    let encoded: readonly [number, string];
    try {
      encoded = encode(value);
    } catch (thrown) {
      return this.#refuse(ticket, thrown);
    }
    if (op === 'execute' && encoded[0] === JSON_TEXT) {
      // Listeners get a tool's own result, and they get it before the next tool can return.
      this.take(this.#lastResult);
      this.keep((this.#lastResult = ticket), value);
    }
    this.enter((exports) => exports.settle(this.id, ticket, encoded[0], encoded[1]));
  }

  #refuse(ticket: number, thrown: unknown): void {
    const description = this.keepThrown(ticket, thrown);
    this.enter((exports) => exports.settle(this.id, ticket, THROWN, description));
  }

  abandon(ticket: number): void {
    const timer = this.#timers?.get(ticket);
    if (timer !== undefined) return void (clearTimeout(timer), this.#timers?.delete(ticket));
    const controller = this.#controllers?.get(ticket);
    if (controller) controller.abort(this.#stop?.reason);
    else (this.#controllers ??= new Map()).set(ticket, null);
  }

  kept(ticket: number): unknown {
    return this.#kept?.get(ticket);
  }

  keepThrown(ticket: number, thrown: unknown): string {
    this.keep(ticket, thrown);
    return describeThrown(thrown);
  }

  wake(): void {
    void Promise.resolve().then(() => this.poll());
  }

  conclude(): void {
    this.parts.onConclude?.();
  }

  finish(isSuccess: boolean, words: Uint32Array): void {
    const outcome = this.#tape.load(words).next();
    const extra = this.#tape.next();
    if (isSuccess) return this.#end(true, outcome, extra);
    const fault = outcome as Fault;
    this.#end(false, errorFor(fault, fault.cause === undefined ? undefined : { cause: this.kept(fault.cause) }), extra);
  }

  async fetch(ticket: number, own: HostSlot | undefined, url: string, init: RequestInit): Promise<Response> {
    init.signal = this.signal(ticket);
    const send = (): Promise<Response> => (own === undefined ? fetch : this.slot<typeof fetch>(own))(url, init);
    const given = await (this.around ? this.around('fetch', ticket, [], send) : send());
    // What only looks like a Response could throw while wasm reads it.
    const response = given instanceof Response ? given : new Response(bodyOf(given), given);
    if (response.body?.locked) throw new TypeError('fetch must give an unread web Response');
    return response;
  }

  shield(promise: Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      promise.then(
        (value) => this.home.loss ?? resolve(value),
        (thrown: Error) => this.home.loss ?? reject(thrown),
      );
    });
  }

  /** Reading to the end lets the connection be used again. A server that goes on sending is cut off. */
  drain(ticket: number, reader: ReadableStreamDefaultReader): void {
    const controller = this.#controllers?.get(ticket);
    this.#controllers?.delete(ticket);
    const timer = setTimeout(() => controller?.abort(), DRAIN_MS);
    void reader
      .read()
      .then(({ done }) => done || controller?.abort(), ignore)
      .then(() => clearTimeout(timer));
  }

  present(words: Uint32Array): void {
    const tape = this.#tape.load(words);
    this.#event = { type: tape.next(), payload: tape.next(), meta: (this.#meta = tape.next() ?? this.#meta) };
  }

  fire(audience: number, listener: number): void {
    const event = this.#event;
    if (!this.isOver) this.parts.audiences?.[audience]?.fire(listener, event);
    // The listener may have caused other events.
    this.#event = event;
  }
}

function encode(value: unknown): readonly [settlement: number, text: string] {
  const text = typeof value === 'string' ? value : jsonOf(value);
  if (text.length > MAX_VALUE_CHARS)
    throw new RangeError(`The value is over the limit of ${MAX_VALUE_CHARS} characters.`);
  return [typeof value === 'string' ? TEXT : JSON_TEXT, text];
}

function bodyOf(response: Partial<Response>): BodyInit | null {
  if (response.body === undefined) throw new TypeError('fetch must give an unread web Response');
  return response.body;
}
