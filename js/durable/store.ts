// Where a durable run keeps its journal.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';

/** The sole right to add to one run's journal. */
export interface RunClaim {
  /** The journal so far. */
  readonly lines: readonly string[];
  /** Resolves once the lines would survive a crash, and rejects if the claim was lost. Calls never overlap. */
  append(lines: readonly string[]): Promise<void>;
  /** Gives the key up, so that another can claim it. */
  release(): Promise<void>;
}

/** A run in a store. An `unfinished` one is under way, or has failed or crashed. */
export interface StoredRun {
  /** The key that the run was given. */
  readonly key: string;
  /** How its journal ends. */
  readonly status: 'unfinished' | 'paused' | 'finished';
  /** When its last line was written, in ms since the epoch. It is 0 if that line is damaged. */
  readonly updatedAt: number;
}

/** Keeps journals, each a list of lines under a key. */
export interface RunStore {
  /** Rejects with `ERR_RUN_CLAIMED` while another holds the key. */
  claim(key: string): Promise<RunClaim>;
  /** The runs that the store holds. */
  list(): Promise<StoredRun[]>;
  /** Forgets a run, so that its key starts afresh. It is refused while the run is claimed. */
  delete(key: string): Promise<void>;
}

/** The `durable` option of a run. */
export interface DurableOptions {
  /** Where the run's journal is kept. */
  readonly store: RunStore;
  /** Names the run. Running it again continues that run, or gives its result. */
  readonly key: string;
}

/** How long a store waits for a holder that has gone silent. */
export interface LeaseOptions {
  /** 15,000 by default. The holder renews it three times in that span. */
  readonly leaseMs?: number;
}

export const DEFAULT_LEASE_MS = 15_000;

// In Unicode mode, only half of a surrogate pair matches the class.
const keyRule: is.Rule = [
  (value) => is.text[0](value) && (value as string).length <= 1024 && !/[\ud800-\udfff]/u.test(value as string),
  'a non-blank, well-formed string of at most 1,024 characters',
];

export function checkKey(key: string): void {
  is.check("A run's key", key, keyRule);
}

export function checkDurable(options: DurableOptions): void {
  const store: is.Rule = [(value) => is.has(value, 'claim'), 'a run store, such as a FileRunStore'];
  is.checkOptions('`durable`', options, { store, key: keyRule }, 'store', 'key');
}

export function claimed(key: string, retryAfterMs?: number): AgentFootprintError {
  const advice =
    retryAfterMs === undefined ? '' : ` If its holder has crashed, the claim lapses in ${retryAfterMs} ms.`;
  const error = new AgentFootprintError(
    'ERR_RUN_CLAIMED',
    `The run '${key}' is being advanced by another caller.${advice}`,
  );
  return Object.assign(error, { retryAfterMs });
}

export function claimLost(key: string): AgentFootprintError {
  return new AgentFootprintError(
    'ERR_CLAIM_LOST',
    `Another caller has taken over the run '${key}', so this one has stopped.`,
  );
}

/** Renews a lease until the returned function is called. A renewal that fails shows at the next append. */
export function keepAlive(leaseMs: number, renew: () => Promise<unknown>): () => void {
  const timer = setInterval(() => void renew().catch(() => {}), leaseMs / 3);
  (timer as { unref?(): void }).unref?.();
  return () => clearInterval(timer);
}

/** What the last line of a journal says of its run. A damaged run is still listed, so that it can be deleted. */
export function summarize(key: string, lastLine: string): StoredRun {
  const [, type, at = 0] = /^\w+ \{"type":"(\w+)",(?:"version":\d+,)?"at":(\d+)/.exec(lastLine) ?? [];
  return { key, status: type === 'paused' || type === 'finished' ? type : 'unfinished', updatedAt: Number(at) };
}

export function byKey(a: StoredRun, b: StoredRun): number {
  return a.key < b.key ? -1 : 1;
}
