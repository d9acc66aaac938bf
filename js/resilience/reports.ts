// What a provider tells `hooks.onResilience`.

import type { ErrorCircuitChanged, ErrorRecovered, ErrorRetried, FallbackTriggered } from '../generated/types.js';

/** A retry, a recovery, a fallback or a breaker's change of state. Its fields are those of the matching event. */
export type ResilienceReport = Readonly<
  | ({ kind: 'retried' } & ErrorRetried)
  | ({ kind: 'recovered' } & ErrorRecovered)
  | ({ kind: 'fell-back' } & Omit<FallbackTriggered, 'kind'>)
  | ({ kind: 'circuit-changed' } & ErrorCircuitChanged)
>;
