// Reads the tape on which the core sends values. `src/bindings/tape.rs` writes it.

import { Op } from '../generated/tape.js';

/** Below this many bytes, a loop is faster than a call to `TextDecoder`. */
const SHORT_TEXT = 13;

const float = new DataView(new ArrayBuffer(8));

/** The strings of one instance's memory. */
export class Strings {
  readonly #decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  readonly #literals = new Map<number, { readonly length: number; readonly text: string }>();
  #bytes: Uint8Array = new Uint8Array();

  /** Memory that has grown is a new buffer, and the old one is then empty. */
  follow(words: Uint32Array): void {
    if (this.#bytes.length === 0) this.#bytes = new Uint8Array(words.buffer);
  }

  at(address: number, length: number): string {
    const bytes = this.#bytes;
    const end = address + length;
    if (length < SHORT_TEXT) {
      let text = '';
      let at = address;
      for (; at < end && (bytes[at] as number) < 0x80; at++) text += String.fromCharCode(bytes[at] as number);
      if (at === end) return text;
    }
    return this.#decoder.decode(bytes.subarray(address, end));
  }

  literal(address: number, length: number): string {
    const known = this.#literals.get(address);
    if (known?.length === length) return known.text;
    const text = this.at(address, length);
    this.#literals.set(address, { length, text });
    return text;
  }
}

export class TapeReader {
  readonly #strings: Strings;
  /** Gives a task's kept values. An export has none, freezes nothing, and shares a list that did not change. */
  readonly #keeper: { kept(slot: number): unknown } | undefined;
  readonly #remembered: unknown[] = [];
  readonly #lists: unknown[][] = [];
  readonly #lastVersions: unknown[][] = [];
  #words!: Uint32Array;
  #at = 0;
  #isFreezing = false;

  constructor(strings: Strings, keeper?: { kept(slot: number): unknown }) {
    this.#strings = strings;
    this.#keeper = keeper;
  }

  load(words: Uint32Array): this {
    this.#strings.follow(words);
    this.#words = words;
    this.#at = 0;
    return this;
  }

  /** The next value, or undefined at the end of the tape. */
  next(): unknown {
    const words = this.#words;
    if (this.#at >= words.length) return undefined;
    const op: Op = words[this.#at++] as number;
    switch (op) {
      case Op.Undefined:
        return undefined;
      case Op.Null:
        return null;
      case Op.False:
        return false;
      case Op.True:
        return true;
      case Op.Object:
        return this.#finished(this.#object());
      case Op.Json:
        return this.#json(this.next() as string);
      case Op.Frozen:
        return this.#frozen();
      default:
        return this.#withOperands(op, words[this.#at++] as number, words[this.#at++] as number);
    }
  }

  #withOperands(op: Op, first: number, second: number): unknown {
    switch (op) {
      case Op.Literal:
        return this.#strings.literal(first, second);
      case Op.Whole:
        return first;
      case Op.Text:
        return this.#strings.at(first, second);
      case Op.Recall:
        return this.#remembered[first];
      case Op.Remember:
        this.#remembered.push(undefined);
        return (this.#remembered[first] = this.next());
      case Op.Float:
        float.setUint32(0, second);
        float.setUint32(4, first);
        return float.getFloat64(0);
      case Op.Array:
        return this.#finished(this.#array(first));
      case Op.Item:
        return this.#list(first)[second - 1];
      case Op.List:
        return this.#finished(this.#version(first, second));
      case Op.Kept:
        return this.#keeper?.kept(first);
      default:
        return this.#each(first, []);
    }
  }

  #finished(container: object): object {
    return this.#isFreezing ? Object.freeze(container) : container;
  }

  #frozen(): unknown {
    const wasFreezing = this.#isFreezing;
    this.#isFreezing = this.#keeper !== undefined;
    const value = this.next();
    this.#isFreezing = wasFreezing;
    return value;
  }

  #object(): object {
    const object: Record<string, unknown> = {};
    for (let key = this.next(); key !== undefined; key = this.next()) {
      const value = this.next();
      // Assigning to `__proto__` would set the prototype instead.
      if (key === '__proto__')
        Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
      else object[key as string] = value;
    }
    return object;
  }

  #array(length: number): unknown[] {
    const items: unknown[] = [];
    for (let read = 0; read < length; read++) {
      if ((this.#words[this.#at] as Op) !== Op.Each) items.push(this.next());
      else this.#each(this.#words[(this.#at += 3) - 2] as number, items);
    }
    return items;
  }

  #each(start: number, events: unknown[]): unknown[] {
    const template = this.next() as object;
    const payloads = this.next() as unknown[];
    for (let at = start; at < payloads.length; at++) events.push({ ...template, payload: payloads[at] });
    return events;
  }

  /** All the items that any version of a list has had. In a task they are shared, and so frozen. */
  #list(number: number): unknown[] {
    const items = (this.#lists[number] ??= []);
    for (let added = this.#words[this.#at++] as number; added > 0; added--) items.push(this.#frozen());
    return items;
  }

  #version(number: number, length: number): unknown[] {
    const items = this.#list(number);
    if (this.#keeper || length === 0) return items.slice(0, length);
    const last = this.#lastVersions[number];
    return last?.length === length ? last : (this.#lastVersions[number] = items.slice(0, length));
  }

  /** Redaction can leave text that is no longer JSON, which then stands for itself. */
  #json(text: string): unknown {
    try {
      const value: unknown = JSON.parse(text);
      return this.#isFreezing ? freezeDeeply(value) : value;
    } catch {
      return text;
    }
  }
}

function freezeDeeply(value: unknown): unknown {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  return value;
}
