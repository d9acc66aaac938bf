// The graph and the trace of each run, read from the core's record of its boundaries.

import type { Snapshot, StructureNode } from '../generated/types.js';
import { contain } from '../host/values.js';
import { type BoundaryEvent, BoundaryRecorder } from '../observe/boundaries.js';
import type { RunnerBase } from '../runner/runner.js';
import { graphOf, type StepGraph } from './graph.js';
import type { Monitor } from './monitors.js';

/** What `enable.flowchart` takes. */
export interface FlowchartOptions {
  /** Gets a run's graph when one of its model or tool calls begins or ends, and when the run ends. */
  readonly onUpdate?: (graph: StepGraph) => unknown;
}

/** What `enable.localObservability` takes. */
export interface LocalObservabilityOptions {
  /** As a flowchart's `onUpdate`. */
  readonly onLive?: (graph: StepGraph) => unknown;
  /** Gets each run's trace when it ends, however it ends. */
  readonly onRecorded?: (trace: Trace) => unknown;
  /** Gives what a trace holds in place of an event. If it throws, there is no trace. */
  readonly redact?: (event: BoundaryEvent) => BoundaryEvent;
  /** Adds the run's state and commit log to the trace. It cannot be combined with `redact`. */
  readonly includeSnapshot?: boolean;
}

/** One run, as plain JSON. Unless it was redacted, it holds messages, arguments and results. */
export interface Trace {
  /** Absent before any run. */
  readonly runId?: string;
  readonly events: readonly BoundaryEvent[];
  readonly structure: StructureNode;
  /** Whether the events went through `redact`. */
  readonly redaction: 'none' | 'custom';
  readonly snapshot?: Snapshot;
}

/** An enabled flowchart. It speaks of the latest run, and throws `ERR_AMBIGUOUS_RUN` if that overlapped another. */
export interface FlowchartHandle {
  getSnapshot(): StepGraph;
  readonly boundary: BoundaryRecorder;
  unsubscribe(): void;
}

/** An enabled flowchart that also gives the latest run's trace. */
export interface LocalObservabilityHandle extends FlowchartHandle {
  getTrace(): Trace;
}

/** A recording, because that adds no row to the run's snapshot. Its events are not needed. */
const newRecorder = (): BoundaryRecorder => new BoundaryRecorder({ kind: 'recording', id: 'boundary', maxEvents: 1 });

export function followRuns(runner: RunnerBase, options: LocalObservabilityOptions): LocalObservabilityHandle {
  const { onLive, onRecorded, redact, includeSnapshot } = options;
  const [{ all, events }, boundary, runs] = [runner.monitors, newRecorder(), new Map<string, BoundaryRecorder>()];
  let latest: string | undefined;

  const traceOf = (recorder: BoundaryRecorder, runId?: string): Trace => {
    const core = runner.core.in(recorder.home);
    return {
      runId,
      events: recorder.getEvents().map((event) => (redact ? redact(event) : event)),
      structure: runner.getSpec().buildTimeStructure,
      redaction: redact ? 'custom' : 'none',
      snapshot: includeSnapshot ? recorder.use((own) => (own.recording(core, undefined) as Trace).snapshot) : undefined,
    };
  };
  const update = (runId: string): unknown => {
    const recorder = runs.get(runId);
    return recorder && onLive?.(graphOf(recorder.getEvents(), runId));
  };
  const monitor: Monitor = {
    begin(runId, task) {
      latest = runId;
      boundary.watch(task);
      if (!onLive && !onRecorded) return undefined;
      // Each run has a recorder of its own, so that the callbacks work while runs overlap.
      const recorder = newRecorder();
      recorder.watch(task);
      runs.set(runId, recorder);
      return () => {
        contain(update, runId);
        if (runs.delete(runId)) contain((own) => onRecorded?.(traceOf(own, runId)), recorder);
        recorder.use((core) => core.discard());
      };
    },
  };
  all.add(monitor);
  const offs = ['llm_start', 'llm_end', 'tool_start', 'tool_end'].map((name) =>
    events.on(`agentfootprint.stream.${name}`, ({ meta }) => update(meta.runId)),
  );
  return {
    boundary,
    getSnapshot: () => graphOf(boundary.getEvents(), latest),
    getTrace: () => traceOf(boundary, latest),
    unsubscribe() {
      all.delete(monitor);
      runs.clear();
      offs.forEach((off) => off());
    },
  };
}
