// One run's use of its store: a claim, appends in order, and a release after the last of them.

import { ignore } from '../host/values.js';
import type { DurableOptions, RunClaim } from './store.js';

export class StoreSession {
  readonly #options: DurableOptions;
  #claim: RunClaim | undefined;
  /** The end of the work so far. Once a write has failed, all later ones do, so the journal has no gap. */
  #tail: Promise<unknown> = Promise.resolve();
  /** The lines that wait for the write under way, and then go as one. */
  #batch: string[] | undefined;
  #released: Promise<void> | undefined;

  constructor(options: DurableOptions) {
    this.#options = options;
  }

  /** Gives the journal as one text. */
  claim(): Promise<unknown> {
    const { store, key } = this.#options;
    return (this.#tail = this.#tail.then(async () => (this.#claim = await store.claim(key)).lines.join('\n')));
  }

  append(text: string): Promise<unknown> {
    if (this.#batch === undefined) {
      const batch = (this.#batch = []);
      this.#tail = this.#tail.then(async () => {
        this.#batch = undefined;
        await this.#claim?.append(batch);
      });
    }
    for (const line of text.split('\n')) this.#batch.push(line);
    return this.#tail;
  }

  release(): Promise<void> {
    const release = (): Promise<void> | undefined => this.#claim?.release();
    return (this.#released ??= this.#tail.then(release, release).catch(ignore));
  }
}
