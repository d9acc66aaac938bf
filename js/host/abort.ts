// Listening to an AbortSignal that many runs may share.

import { contain } from './values.js';

const subscribers = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const subscriber of subscribers.get(this) ?? []) subscriber();
}

/** A signal gets one listener however many subscribe, because Node prints a warning at eleven. */
export function onAbort(signal: AbortSignal, subscriber: () => void): () => void {
  const all = subscribers.get(signal) ?? new Set();
  subscribers.set(signal, all.add(subscriber));
  signal.addEventListener('abort', notify);
  return () => {
    // It can be called from within wasm, where a throw would be a trap.
    if (all.delete(subscriber) && all.size === 0) contain(() => signal.removeEventListener('abort', notify), undefined);
  };
}
