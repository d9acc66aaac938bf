// Listening to an AbortSignal that many runs may share.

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
    if (all.delete(subscriber) && all.size === 0) signal.removeEventListener('abort', notify);
  };
}
