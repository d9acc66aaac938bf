// A `signal` property whose AbortSignal is made only if it is read, since making one costs a tenth of a short turn.

export interface SignalSource {
  signal(ticket: number): AbortSignal;
}

/** Its constructor gives back its argument, so that a subclass can put private fields on any object. */
class Carrier {
  constructor(target: object) {
    return target;
  }
}

class LazySignal extends Carrier {
  readonly #source: SignalSource;
  readonly #ticket: number;

  constructor(target: object, source: SignalSource, ticket: number) {
    super(target);
    this.#source = source;
    this.#ticket = ticket;
  }

  /** One getter serves all objects. With one each, the engine would keep them all as dictionaries. */
  static readonly property: PropertyDescriptor = {
    enumerable: true,
    configurable: true,
    get(this: object): AbortSignal | undefined {
      return #source in this
        ? this.#source.signal(this.#ticket)
        : (Object.getPrototypeOf(this) as { signal?: AbortSignal }).signal;
    },
    set(this: object, value: unknown): void {
      Object.defineProperty(this, 'signal', { value, writable: true });
    },
  };
}

/** It is an own property, so that spreading the object keeps it. */
export function withSignal<T extends object>(
  target: T,
  source: SignalSource,
  ticket: number,
): T & { signal: AbortSignal } {
  new LazySignal(target, source, ticket);
  return Object.defineProperty(target, 'signal', LazySignal.property) as T & { signal: AbortSignal };
}
