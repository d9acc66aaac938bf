// A run as server-sent events.

import type { RunHandle } from '../runner/handle.js';
import type { Runner } from '../runner/runner.js';
import { Feed } from './feed.js';
import { checkSSE, type SSEOptions } from './options.js';

/** A run's frames, which can be read once: as strings with `for await`, or as the bytes of a web `Response`. */
export type SSEStream = AsyncIterable<string> &
  ReadableStream<Uint8Array> & {
    /** A `Response` with the headers that the format needs, beneath any in `init`. */
    toResponse(init?: ResponseInit): Response;
  };

/**
 * Streams the run of a handle, or a runner's present or next run, and ends when that run does.
 *
 * It does not start the run. If the client goes away, a handle's run is aborted.
 */
export function toSSE(source: Runner | RunHandle, options: SSEOptions = {}): SSEStream {
  checkSSE(source, options);
  const feed = new Feed(source, options);
  const type = options.format === 'text' ? 'text/plain' : 'text/event-stream';
  return Object.assign(bytesOf(feed), {
    [Symbol.asyncIterator]: () => framesOf(feed),
    toResponse(init?: ResponseInit): Response {
      const headers = new Headers({
        'content-type': `${type}; charset=utf-8`,
        'cache-control': 'no-cache, no-transform',
        // Without it, nginx holds the frames back.
        'x-accel-buffering': 'no',
      });
      new Headers(init?.headers).forEach((value, name) =>
        name === 'set-cookie' ? headers.append(name, value) : headers.set(name, value),
      );
      return new Response(bytesOf(feed), { ...init, headers });
    },
  });
}

/** `toSSE`, as a class. */
export class SSEFormatter {
  readonly #source: Runner | RunHandle;
  readonly #options: SSEOptions;

  constructor(source: Runner | RunHandle, options: SSEOptions = {}) {
    checkSSE(source, options);
    [this.#source, this.#options] = [source, options];
  }

  /** The run's frames, as `toSSE` gives them. */
  stream(): SSEStream {
    return toSSE(this.#source, this.#options);
  }
}

/** Not a generator, whose `return` would wait for the next frame. */
function framesOf(feed: Feed): AsyncIterableIterator<string> {
  return {
    async next() {
      const value = await feed.take(false);
      return value === undefined ? { done: true, value } : { done: false, value };
    },
    return() {
      feed.cancel();
      return Promise.resolve({ done: true, value: undefined });
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function bytesOf(feed: Feed): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let isCancelled = false;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const text = await feed.take(true);
      if (isCancelled) return;
      if (text === undefined) controller.close();
      else controller.enqueue(encoder.encode(text));
    },
    cancel(reason) {
      isCancelled = true;
      feed.cancel(reason);
    },
  };
  // It reads nothing ahead, so all that waits is in the feed, which has the limit.
  return new ReadableStream(source, { highWaterMark: 0 });
}
