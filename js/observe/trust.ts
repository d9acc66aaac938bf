// The record of who allowed or refused what.

import * as is from '../check.js';
import { branded, invalidArgument } from '../errors.js';
import type { EventEnvelope } from '../events/types.js';
import type { RecorderRow, TrustCounters, TrustData, TrustDefinition } from '../generated/types.js';
import type { NativeRecorder } from './native.js';

/** The settings of the `TrustBoundaries` row. */
export interface TrustBoundariesOptions {
  /** The row's id, of 1 to 512 characters. */
  readonly id?: string;
  /** How many of the newest facts to keep, from 1 to 10,000. 1,000 by default. */
  readonly maxFacts?: number;
}

let captures = 0;
const newCaptureId = (): string => `capture-${Date.now()}-${++captures}`;

export function describeTrust(options: TrustBoundariesOptions): TrustDefinition {
  const idRule: is.Rule = [
    (value) => typeof value === 'string' && value !== '' && value.length <= 512,
    'a string of 1 to 512 characters',
  ];
  is.checkOptions('trustBoundaries', options, { id: idRule, maxFacts: is.anything });
  const { id = 'trust-boundaries', maxFacts = 1000 } = options;
  if (!Number.isInteger(maxFacts) || maxFacts < 1 || maxFacts > 10_000) {
    const message = `trustBoundaries: \`maxFacts\` must be an integer from 1 to 10000, but is ${is.describe(maxFacts)}.`;
    throw branded(RangeError, 'ERR_INVALID_ARGUMENT', message);
  }
  return { id, maxFacts, captureId: newCaptureId() };
}

/** The decisions of middleware, permission checkers and credential providers, without any content. */
export class TrustBoundaries {
  /** The id of its row in `snapshot.recorders`. */
  readonly id: string;
  /** @internal It hears from one source at a time, which at first is the recorded runner. */
  hasSource = true;
  readonly #recorder: NativeRecorder;

  /** @internal */
  constructor(id: string, recorder: NativeRecorder) {
    this.id = id;
    this.#recorder = recorder;
  }

  /** How many facts it has observed, kept and dropped. */
  get counters(): TrustCounters {
    return this.#recorder.use((core) => core.trustCounters() as TrustCounters);
  }

  /** The `TrustBoundaries` row, as it is now. */
  toSnapshot(): RecorderRow & { readonly data: TrustData } {
    return this.#recorder.use((core) => core.trustRow(this.#recorder.find) as RecorderRow & { data: TrustData });
  }

  /** Forgets the facts, and begins a capture with a new id. */
  resetCapture(): void {
    this.#recorder.use((core) => core.resetTrust(newCaptureId()));
  }

  /** Takes facts from another source, once the recording is stopped. Returns a function that unsubscribes. */
  subscribe(source: { on(type: '*', listener: (event: EventEnvelope) => void): () => void }): () => void {
    is.checkFields('subscribe(): the source', source, { on: is.func }, 'on');
    if (this.hasSource)
      throw invalidArgument('trustBoundaries has a source already. Stop the recording or unsubscribe first.');
    let unsubscribe: (() => void) | undefined = source.on('*', ({ type, payload, meta }) => {
      const [name, json] = [String(type), JSON.stringify({ payload, meta })];
      this.#recorder.use((core) => core.observeTrust(name, json));
    });
    this.hasSource = true;
    return () => {
      if (unsubscribe) this.hasSource = false;
      unsubscribe?.();
      unsubscribe = undefined;
    };
  }
}
