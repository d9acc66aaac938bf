// Holds the listeners. The core decides which of them get an event, and in which order.

import { abortSignal, boolean, check, checkFields, checkOptions, func, string } from '../check.js';
import type { DispatcherCore } from '../wasm/exports.js';
import { onAbort } from '../host/abort.js';
import { contain, ignore } from '../host/values.js';
import { Rebuilt } from '../wasm/instance.js';
import type { EventEnvelope, Listener, ListenOptions, Subscription } from './types.js';

interface Entry {
  readonly pattern: string;
  readonly listener: (event: never) => unknown;
  readonly once: boolean;
  readonly release: (() => void) | undefined;
}

/** Delivers events to listeners synchronously: exact subscriptions first, then domains, then `*`. */
export class EventDispatcher {
  readonly #entries = new Map<number, Entry>();
  /** Unsubscribed during a dispatch, which may still call them. */
  #leaving: Map<number, Entry> | undefined;
  #lastId = 0;

  /** @internal */
  readonly core = new Rebuilt<DispatcherCore>((exports) => {
    const core = new exports.DispatcherCore();
    for (const [id, { pattern, once }] of this.#entries) core.subscribe(pattern, id, once);
    return core;
  });

  /** Subscribes, and returns a function that unsubscribes. */
  on<Pattern extends Subscription>(type: Pattern, listener: Listener<Pattern>, options?: ListenOptions): () => void {
    check('The event type', type, string);
    check('The listener', listener, func);
    if (options !== undefined) checkOptions('on()', options, { once: boolean, signal: abortSignal });
    const { once = false, signal } = options ?? {};
    if (signal?.aborted) return ignore;
    const id = ++this.#lastId;
    const unsubscribe = (): void => this.#remove(id);
    this.core.use((core) => core.subscribe(type, id, once));
    this.#entries.set(id, { pattern: type, listener, once, release: signal && onAbort(signal, unsubscribe) });
    return unsubscribe;
  }

  /** Subscribes for one event. */
  once<Pattern extends Subscription>(
    type: Pattern,
    listener: Listener<Pattern>,
    options?: Pick<ListenOptions, 'signal'>,
  ): () => void {
    return this.on(type, listener, { ...options, once: true });
  }

  /** Removes the earliest subscription of `listener` under exactly this string. */
  off<Pattern extends Subscription>(type: Pattern, listener: Listener<Pattern>): void {
    for (const [id, entry] of this.#entries) {
      if (entry.pattern === type && entry.listener === listener) return this.#remove(id);
    }
  }

  /** Ends every subscription. */
  removeAllListeners(): void {
    for (const id of this.#entries.keys()) this.#remove(id);
  }

  /** The listeners under exactly this string, or all of them. */
  listenerCount(type?: Subscription): number {
    if (type !== undefined) check('The event type', type, string);
    return this.core.use((core) => core.count(type));
  }

  /** Whether any subscription, wildcards included, would get an event of this type. */
  hasListenersFor(type: string): boolean {
    check('The event type', type, string);
    return this.core.use((core) => core.hasListenersFor(type));
  }

  /** Calls the listeners that match the event. What they throw is ignored. */
  dispatch(event: EventEnvelope): void {
    checkFields('The event', event, { type: string }, 'type');
    const { type } = event;
    this.core.use((core) => core.dispatch(type, (id: number) => this.fire(id, event)));
  }

  /** @internal */
  fire(id: number, event: unknown): void {
    const entry = this.#entries.get(id) ?? this.#leaving?.get(id);
    if (entry === undefined) return;
    if (entry.once) this.#forget(id, entry);
    contain(entry.listener, event as never);
  }

  #remove(id: number): void {
    const entry = this.#entries.get(id);
    if (entry === undefined) return;
    const isDispatching = this.core.use((core) => core.unsubscribe(entry.pattern, id));
    this.#forget(id, entry);
    if (!isDispatching) return;
    if (this.#leaving === undefined) void Promise.resolve().then(() => (this.#leaving = undefined));
    (this.#leaving ??= new Map()).set(id, entry);
  }

  #forget(id: number, entry: Entry): void {
    this.#entries.delete(id);
    entry.release?.();
  }
}
