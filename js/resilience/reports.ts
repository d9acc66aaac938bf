// What a provider tells `hooks.onResilience`.

import type { ErrorCircuitChanged, ErrorRecovered, ErrorRetried, FallbackTriggered } from '../generated/types.js';

/** A retry, a recovery, a fallback or a breaker's change of state. Its fields are those of the matching event. */
export type ResilienceReport = Readonly<
  | ({
      /** A failed call is tried again. */
      kind: 'retried';
    } & ErrorRetried)
  | ({
      /** A call succeeded after a retry. */
      kind: 'recovered';
    } & ErrorRecovered)
  | ({
      /** The next provider is asked. */
      kind: 'fell-back';
    } & Omit<FallbackTriggered, 'kind'>)
  | ({
      /** A breaker's state changed. */
      kind: 'circuit-changed';
    } & ErrorCircuitChanged)
>;
