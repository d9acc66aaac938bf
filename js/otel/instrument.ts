// Tracing a runner's runs with OpenTelemetry.

import { context, type Tracer, trace } from '@opentelemetry/api';
import * as is from '../check.js';
import type { Monitor } from '../enable/monitors.js';
import { invalidArgument } from '../errors.js';
import { type Runner, RunnerBase } from '../runner/runner.js';
import { CONTENT_EVENTS } from './content.js';
import { RunTrace, TRACED_EVENTS } from './run-trace.js';
import { runnerTree } from './runner-tree.js';

/** What `instrument` takes. */
export interface InstrumentOptions {
  /** By default, the global tracer provider's tracer named `agentfootprint-wasm`. */
  readonly tracer?: Tracer;
  /** Adds prompts, answers, tool arguments, results and error messages to the spans. Off by default. */
  readonly captureContent?: boolean;
}

const instrumented = new WeakSet<Runner>();
let instrumentations = 0;

/**
 * Traces a runner's runs from the next one on, with the runners inside it. The span that is active where `run`, `start`
 * or `resume` is called becomes the parent. It returns a function that stops; runs in flight still finish their spans.
 *
 * @example
 * const stop = instrument(agent);
 */
export function instrument(runner: Runner, options: InstrumentOptions = {}): () => void {
  if (!(runner instanceof RunnerBase))
    throw invalidArgument(`instrument() needs a built runner, but got ${is.describe(runner)}.`);
  const tracerRule: is.Rule = [(value) => is.has(value, 'startSpan'), "a tracer, such as trace.getTracer('app')"];
  is.checkOptions('instrument()', options, { tracer: tracerRule, captureContent: is.boolean });
  if (instrumented.has(runner))
    throw invalidArgument(`'${runner.id}' is instrumented already, and a second time would double its spans.`);

  const { tracer = trace.getTracer('agentfootprint-wasm'), captureContent = false } = options;
  const [{ all, events }, tree, runs] = [runner.monitors, runnerTree(runner), new Map<string, RunTrace>()];
  const offs = [...TRACED_EVENTS, ...(captureContent ? CONTENT_EVENTS : [])].map((name) =>
    events.on(`agentfootprint.${name}` as '*', (event) => runs.get(event.meta.runId)?.take(event)),
  );
  // Only the engine's own hooks say where a nested runner begins and ends.
  const detach =
    tree.children.size === 0
      ? undefined
      : runner.attach({
          id: `opentelemetry-${++instrumentations}`,
          onStageStart: (stage) => runs.get(stage.runId)?.scopes.stageBegan(stage),
          onStageEnd: (stage) => runs.get(stage.runId)?.stageEnded(stage),
          onError: (stage) => runs.get(stage.runId)?.stageEnded(stage, stage.message),
          onSubflowEntry: (mount) => runs.get(mount.runId)?.enter(mount, mount.payload),
          onSubflowExit: (mount) => runs.get(mount.runId)?.exit(mount, mount.payload),
        });
  const releaseIfDone = (): void => {
    if (runs.size === 0 && !all.has(monitor)) offs.forEach((off) => off());
  };
  const monitor: Monitor = {
    begin(runId, task, message) {
      const run = new RunTrace({ tracer, captureContent, task }, tree, context.active(), message);
      runs.set(runId, run);
      return (isSuccess, outcome) => {
        runs.delete(runId);
        releaseIfDone();
        run.end(isSuccess, outcome);
      };
    },
  };
  all.add(monitor);
  instrumented.add(runner);
  return () => {
    if (all.delete(monitor)) instrumented.delete(runner);
    detach?.();
    releaseIfDone();
  };
}
