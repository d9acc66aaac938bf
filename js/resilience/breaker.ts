// Refusing calls for a while to a provider that keeps failing.

import * as is from '../check.js';
import { contain } from '../host/values.js';
import type { LLMProvider } from '../providers/types.js';
import { duration, observer, predicate } from './callbacks.js';
import { checkProvider, type ResilientProvider, Wrapper } from './wrapper.js';

/** `open` refuses calls, and `half-open` lets them through on trial. */
export type CircuitState = 'closed' | 'open' | 'half-open';

/** When the circuit opens, and when it closes again. */
export interface WithCircuitBreakerOptions {
  /** How many failures in a row open it. 5 by default. */
  readonly failureThreshold?: number;
  /** How long it stays open. 30,000 by default. */
  readonly cooldownMs?: number;
  /** How many trial calls must succeed to close it. 2 by default. */
  readonly halfOpenSuccessThreshold?: number;
  /** Whether a failure counts. By default, any but an abort. */
  readonly shouldCount?: (error: unknown) => boolean | Promise<boolean>;
  /** What it throws is ignored. */
  readonly onStateChange?: (state: CircuitState, reason: string) => unknown;
}

/** Throws `CircuitOpenError` for a while once `provider` keeps failing. All who use the result share its state. */
export function withCircuitBreaker(provider: LLMProvider, options: WithCircuitBreakerOptions = {}): ResilientProvider {
  checkProvider('withCircuitBreaker(): the provider', provider);
  is.checkOptions('withCircuitBreaker()', options, {
    failureThreshold: is.positiveInteger,
    cooldownMs: duration,
    halfOpenSuccessThreshold: is.positiveInteger,
    shouldCount: is.func,
    onStateChange: is.func,
  });
  const { failureThreshold, cooldownMs, halfOpenSuccessThreshold, onStateChange } = options;
  let kept: unknown;
  let lastFailure: unknown;
  const circuit = (changed?: unknown): unknown => (kept = changed ?? kept);
  const keepFailure = observer((error) => void (lastFailure = error));
  const throwFailure = (): never => {
    throw lastFailure;
  };
  const shouldCount = predicate(options.shouldCount);
  const announce = (change: { state: CircuitState; reason: string }): void =>
    contain(({ state, reason }) => onStateChange?.(state, reason), change);
  return new Wrapper(provider.name, [{ provider }], (slots) => ({
    breaker: {
      failureThreshold,
      cooldownMs,
      halfOpenSuccessThreshold,
      shouldCount: slots.addOptional(shouldCount),
      onStateChange: slots.addOptional(onStateChange && announce),
      circuit: slots.add(circuit),
      keepFailure: slots.add(keepFailure),
      throwFailure: slots.add(throwFailure),
    },
  }));
}
