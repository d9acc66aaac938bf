// The values that the core refers to by number: callbacks, tools and providers.

import type { HostSlot } from '../generated/types.js';

/** The object that owns a table owns its values, so wasm never keeps one from being collected. */
export class Slots {
  readonly #values: unknown[] = [];
  readonly #numbers = new Map<unknown, HostSlot>();
  readonly #parent: Slots | undefined;
  readonly #first: number;

  /** A child table goes on where its parent, which must be complete, ends. */
  constructor(parent?: Slots) {
    this.#parent = parent;
    this.#first = parent === undefined ? 0 : parent.#first + parent.#values.length;
  }

  /** The same value always gets the same slot. */
  add(value: unknown): HostSlot {
    let slot = this.#find(value);
    if (slot === undefined) this.#numbers.set(value, (slot = this.#first + this.#values.push(value) - 1));
    return slot;
  }

  addOptional(value: unknown): HostSlot | undefined {
    return value === undefined ? undefined : this.add(value);
  }

  get<T>(slot: HostSlot): T {
    return (slot < this.#first ? this.#parent?.get(slot) : this.#values[slot - this.#first]) as T;
  }

  #find(value: unknown): HostSlot | undefined {
    return this.#numbers.get(value) ?? (this.#parent && this.#parent.#find(value));
  }
}
