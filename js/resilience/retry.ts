// Calling a provider again after a failure that may pass.

import * as is from '../check.js';
import type { LLMProvider } from '../providers/types.js';
import { duration, observer, predicate } from './callbacks.js';
import { checkProvider, type ResilientProvider, Wrapper } from './wrapper.js';

/** When to try again, and after how long. */
export interface WithRetryOptions {
  /** The first attempt included. 3 by default. */
  readonly maxAttempts?: number;
  /** The wait before the second attempt. 200 by default. */
  readonly initialDelayMs?: number;
  /** Each wait is the one before times this. 2 by default. */
  readonly backoffFactor?: number;
  /** The longest wait, unless the server asks for more. 10,000 by default. */
  readonly maxDelayMs?: number;
  /** By default, anything but an abort, a 4xx other than 429, and a failure that is known to last. */
  readonly shouldRetry?: (error: unknown, attempt: number) => boolean | Promise<boolean>;
  /** Called before each wait. What it throws is ignored. */
  readonly onRetry?: (error: unknown, nextAttempt: number, delayMs: number) => unknown;
}

/** Tries again if `provider` fails before any output. It takes the place of all retries further in. */
export function withRetry(provider: LLMProvider, options: WithRetryOptions = {}): ResilientProvider {
  checkProvider('withRetry(): the provider', provider);
  is.checkOptions('withRetry()', options, {
    maxAttempts: is.count,
    initialDelayMs: duration,
    backoffFactor: is.positive,
    maxDelayMs: duration,
    shouldRetry: is.func,
    onRetry: is.func,
  });
  const { maxAttempts, initialDelayMs, backoffFactor, maxDelayMs } = options;
  const [shouldRetry, onRetry] = [predicate(options.shouldRetry), observer(options.onRetry)];
  return new Wrapper(`${provider.name}+retry`, [{ provider }], (slots) => ({
    retry: {
      maxAttempts,
      initialDelayMs,
      backoffFactor,
      maxDelayMs,
      shouldRetry: slots.addOptional(shouldRetry),
      onRetry: slots.addOptional(onRetry),
    },
  }));
}
