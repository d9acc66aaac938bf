// The life of one enabled strategy, from its check to its stop.

import * as is from '../check.js';
import type { Listener } from '../events/types.js';
import { contain } from '../host/values.js';
import type { Monitor, Monitors } from './monitors.js';
import type { Strategy, StrategyHandle, StrategyOptions } from './types.js';

export interface Feed {
  readonly patterns: readonly string[];
  /** It gives what the strategy gave, so that a promise can be waited for. */
  readonly listener: Listener<'*'>;
  readonly begin?: (runId: string) => () => unknown;
}

/** Checks the options, of which `strategy` must have `method`. */
export function checkStrategy(call: string, options: StrategyOptions<Strategy>, method: string, rules?: object): void {
  const where = `enable.${call}()`;
  is.checkOptions(where, options, { strategy: is.object, flushOn: is.oneOf('run-end'), onError: is.func, ...rules });
  const members = { [method]: is.func, validate: is.func, flush: is.func, stop: is.func };
  if (options.strategy)
    is.checkFields(
      `${where}: the strategy`,
      options.strategy,
      { ...members, relevantEventTypes: is.listOf(is.text) },
      method,
    );
}

export function subscribe(monitors: Monitors, options: StrategyOptions<Strategy>, feed: Feed): StrategyHandle {
  const { strategy, flushOn, onError } = options;
  strategy?.validate?.();
  const pending = new Set<Promise<unknown>>();
  const attempt = async (work: () => unknown): Promise<void> => {
    try {
      await work();
    } catch (error) {
      contain((thrown) => onError?.(thrown), error);
    }
  };
  const deliver: Listener<'*'> = (event) => {
    const call: Promise<unknown> = attempt(() => feed.listener(event)).then(() => pending.delete(call));
    pending.add(call);
  };
  const offs = strategy ? feed.patterns.map((pattern) => monitors.events.on(pattern as '*', deliver)) : [];
  const unsubscribe = (): void => {
    monitors.all.delete(monitor);
    offs.forEach((off) => off());
  };
  let stopping: Promise<void> | undefined;
  const flush = (): Promise<void> => Promise.all(pending).then(() => stopping ?? attempt(() => strategy?.flush?.()));
  const stop = (): Promise<void> => (unsubscribe(), (stopping ??= attempt(() => strategy?.stop?.())));
  const monitor: Monitor = {
    flush,
    stop,
    begin(runId) {
      const onEnd = feed.begin?.(runId);
      return () => (onEnd?.(), flushOn && flush());
    },
  };
  monitors.all.add(monitor);
  return Object.assign(unsubscribe, { flush, stop, [Symbol.asyncDispose]: () => flush().then(stop) });
}
