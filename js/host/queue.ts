// Pushed values as an async iterable.

export class Queue<T> implements AsyncIterable<T> {
  #items: T[] = [];
  #ending: { readonly error?: unknown } | undefined;
  #isAbandoned = false;
  readonly #waiting: (() => void)[] = [];

  push(item: T): void {
    if (this.#isAbandoned) return;
    this.#items.push(item);
    this.#wake();
  }

  /** The iteration ends after the items pushed so far, by throwing `error` if there is one. */
  end(ending: { readonly error?: unknown } = {}): void {
    this.#ending ??= ending;
    this.#wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    try {
      while (this.#items.length > 0 || this.#ending === undefined) {
        if (this.#items.length === 0) await new Promise<void>((wake) => this.#waiting.push(wake));
        for (const item of this.#items.splice(0)) yield item;
      }
      if ('error' in this.#ending) throw this.#ending.error;
    } finally {
      this.#isAbandoned = true;
      this.#items = [];
    }
  }

  #wake(): void {
    while (this.#waiting.length > 0) this.#waiting.pop()?.();
  }
}
