// Recording a runner, or one of its runs.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { AgentfootprintEvent } from '../events/types.js';
import type { Snapshot, StructureNode } from '../generated/types.js';
import type { RecorderCore, RunnerCore } from '../wasm/exports.js';
import { RunHandle } from '../runner/handle.js';
import { type Runner, RunnerBase } from '../runner/runner.js';
import { BoundaryRecorder } from './boundaries.js';
import { readRedaction, redactRule } from './redaction.js';
import { describeTrust, TrustBoundaries, type TrustBoundariesOptions } from './trust.js';

/** What happened, the state that it left, and the chart that it ran on. It is plain JSON. */
export interface Recording {
  /** Undefined if nothing has run yet. */
  readonly snapshot: Snapshot | undefined;
  /** What happened, the oldest first. */
  readonly events: readonly AgentfootprintEvent[];
  /** The chart that ran. */
  readonly structure: StructureNode;
}

/** What `recordRun` takes. */
export interface RecordRunOptions {
  /** How many events to keep; the oldest go first. A piece of context that is announced again does not count. 10,000 by default. */
  readonly maxEvents?: number;
  /** `lean` leaves content out of the `BoundaryEvents` row. */
  readonly boundaryDetail?: 'full' | 'lean';
  /** Keeps vectors, which are otherwise shown as `{ dims, norm }`. */
  readonly recordEmbeddings?: boolean;
  /** Adds a row of permission, middleware and credential decisions. */
  readonly trustBoundaries?: boolean | TrustBoundariesOptions;
  /** What to mask everywhere in the recording, beside the API keys, which always are. The run itself is not changed. */
  readonly redact?: readonly (string | RegExp)[];
}

/** A recording in progress. */
export class RunRecorder {
  /** The boundaries of the latest run, with queries over them. */
  readonly boundary: BoundaryRecorder;
  /** There only if the option is on. */
  declare readonly trustBoundaries?: TrustBoundaries;
  readonly #runner: Runner;
  #isStopped = false;

  /** @internal */
  constructor(source: Runner | RunHandle, options: RecordRunOptions) {
    const { maxEvents, boundaryDetail, recordEmbeddings, trustBoundaries, redact } = options;
    const trust = trustBoundaries ? describeTrust(trustBoundaries === true ? {} : trustBoundaries) : undefined;
    const { strings, find } = readRedaction(redact);
    const lean = boundaryDetail === 'lean';
    const definition = {
      kind: 'recording',
      id: 'boundary',
      maxEvents,
      lean,
      recordEmbeddings,
      trust,
      redact: strings,
    } as const;
    this.boundary = new BoundaryRecorder(definition, find);
    if (trust) this.trustBoundaries = new TrustBoundaries(trust.id, this.boundary);
    this.#runner = source instanceof RunHandle ? source.runner : source;
    if (source instanceof RunHandle) this.boundary.watch(source.task);
    else source.attachments.recordings.add(this.boundary);
  }

  /** The recording so far. It works during a run and after `stop`. */
  toRecording(): Recording {
    const recording = this.#export((core, runner) => core.recording(runner, this.boundary.find) as Recording);
    return {
      snapshot: recording.snapshot,
      events: recording.events,
      structure: this.#runner.getSpec().buildTimeStructure,
    };
  }

  /** The same in its stored form, which holds each text once. `openRecording` reads it. */
  pack(): Uint8Array {
    return this.#export((core, runner) => core.pack(runner, this.boundary.find));
  }

  /** Stops recording, and keeps the snapshot as it is now, whatever the runner does later. */
  stop(): void {
    if (this.#isStopped) return;
    this.#isStopped = true;
    this.#runner.attachments.recordings.delete(this.boundary);
    this.#runner.attachments.refreshRows();
    if (this.trustBoundaries) this.trustBoundaries.hasSource = false;
    this.boundary.use((core) => core.stop());
  }

  /** Stops, and frees the recording now, where the garbage collector would do so later. It is empty afterwards. */
  discard(): void {
    this.#runner.attachments.recordings.delete(this.boundary);
    this.#isStopped = true;
    if (this.boundary.home.loss === undefined) this.boundary.use((core) => core.discard());
  }

  /** How many events are kept, repeats included. */
  get eventCount(): number {
    return this.boundary.use((core) => core.eventCount());
  }

  /** How many events the cap has pushed out. */
  get droppedEvents(): number {
    return this.boundary.use((core) => core.droppedEvents());
  }

  /** Where the first kept event came among all that fired. */
  get firstRetainedEventIndex(): number {
    return this.droppedEvents;
  }

  #export<T>(work: (core: RecorderCore, runner: RunnerCore) => T): T {
    this.#runner.attachments.refreshRows();
    const runner = this.#runner.core.in(this.boundary.home);
    return this.boundary.use((core) => work(core, runner));
  }
}

/**
 * Records a runner's runs from now on, or the one run of a handle.
 *
 * A runner's recording has the events of all its runs and the snapshot of the latest. Where runs
 * overlap, record each handle instead, straight after `start()`.
 */
export function recordRun(source: Runner | RunHandle, options?: RecordRunOptions): RunRecorder {
  if (!(source instanceof RunnerBase || source instanceof RunHandle)) {
    throw invalidArgument(`recordRun() needs a built runner or a handle from start(), but got ${is.describe(source)}.`);
  }
  if (source instanceof RunHandle && source.hasBegun) {
    throw invalidArgument(
      'This run has begun, so its recording would lack the start. Call recordRun() straight after start(), before any await.',
    );
  }
  if (options !== undefined) {
    is.checkOptions('recordRun()', options, {
      maxEvents: is.anyNumber,
      boundaryDetail: is.oneOf('full', 'lean'),
      recordEmbeddings: is.boolean,
      trustBoundaries: is.either(is.boolean, is.object),
      redact: redactRule,
    });
  }
  return new RunRecorder(source, options ?? {});
}
