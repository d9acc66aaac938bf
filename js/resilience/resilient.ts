// The usual arrangement of the wrappers, in one call.

import * as is from '../check.js';
import { withCircuitBreaker, type WithCircuitBreakerOptions } from './breaker.js';
import { chain, readChoices } from './chain.js';
import type { FallbackProviderOptions, ProviderChoice } from './fallback.js';
import { withRetry, type WithRetryOptions } from './retry.js';
import type { Member, ResilientProvider } from './wrapper.js';

/** What `resilientProvider` takes. */
export interface ResilientProviderOptions extends FallbackProviderOptions {
  /** How each provider is retried. */
  readonly retry?: WithRetryOptions;
  /** Gives each provider a breaker of its own, which counts a call whose retries all failed as one failure. */
  readonly circuitBreaker?: WithCircuitBreakerOptions;
}

/** Retries each provider, and then falls back to the next. */
export function resilientProvider(
  providers: readonly ProviderChoice[],
  options: ResilientProviderOptions = {},
): ResilientProvider {
  const where = 'resilientProvider()';
  is.check(`${where}: \`providers\``, providers, [Array.isArray, 'an array of providers']);
  is.checkOptions(where, options, {
    name: is.text,
    retry: is.object,
    circuitBreaker: is.object,
    shouldFallback: is.func,
    onFallback: is.func,
  });
  const guard = ({ provider, model }: Member): Member => {
    const retrying = withRetry(provider, options.retry);
    return {
      provider: options.circuitBreaker ? withCircuitBreaker(retrying, options.circuitBreaker) : retrying,
      model,
    };
  };
  const [primary, ...fallbacks] = readChoices(where, providers);
  return chain([guard(primary), ...fallbacks.map(guard)], options);
}
