// Reading the stream of a provider that the user wrote.

import type { LLMChunk } from '../providers/types.js';

export class ChunkReader {
  /** That of the latest read. */
  ticket: number | undefined;
  readonly #chunks: AsyncIterator<LLMChunk>;
  /** The first half of a character that a chunk ended in. Only whole characters can cross into wasm. */
  #half = '';
  #ending: IteratorResult<LLMChunk> | undefined;

  constructor(chunks: AsyncIterable<LLMChunk>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** A chunk that is only text crosses as that text. */
  async next(ticket: number): Promise<unknown> {
    this.ticket = ticket;
    const next = this.#ending ?? (await this.#chunks.next());
    const { content, done, response, thinkingDelta } = Object(next.value) as LLMChunk;
    if (next.done || done) {
      const half = this.#half;
      [this.#ending, this.#half] = [next, ''];
      return half || { done: true, response: next.done ? undefined : response };
    }
    if (typeof content !== 'string') return { content: typeof content === 'bigint' ? 0 : content };
    const text = this.#half + content;
    this.#half = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800 ? text.slice(-1) : '';
    const whole = this.#half ? text.slice(0, -1) : text;
    return thinkingDelta ? { content: whole, thinkingDelta } : whole;
  }

  close(): unknown {
    return this.#chunks.return?.();
  }
}
