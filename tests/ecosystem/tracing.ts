// A real OpenTelemetry SDK, and its finished spans as an outline.

import { context } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { instrument } from 'agentfootprint-wasm/otel';
import { expect, onTestFinished } from 'vitest';

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

/** Instruments the runners. The test fails if it leaves a span open. */
export function traced(runners, options = {}) {
  const [exporter, started] = [new InMemorySpanExporter(), []];
  const watcher = { onStart: (span) => started.push(span), onEnd() {}, async forceFlush() {}, async shutdown() {} };
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter), watcher] });
  const tracer = provider.getTracer('test');
  const stops = [runners].flat().map((runner) => instrument(runner, { tracer, ...options }));
  onTestFinished(() => expect(started.filter((span) => !span.ended).map(({ name }) => name)).toEqual([]));

  const childrenOf = (parent) =>
    started.filter((span) => span.parentSpanContext?.spanId === parent?.spanContext().spanId);
  const linesOf = (span, margin) => {
    const { 'error.type': error, 'agentfootprint.paused': paused } = span.attributes;
    const ending = error ? ` !${error}` : paused ? ' (paused)' : '';
    return [margin + span.name + ending, ...childrenOf(span).flatMap((child) => linesOf(child, `${margin}  `))];
  };
  return {
    tracer,
    provider,
    stop: stops[0],
    spans: started,
    named: (name) => started.filter((span) => span.name === name),
    /** One indented line for each span, in the order in which they began. */
    outline: () => childrenOf(undefined).flatMap((root) => linesOf(root, '')),
  };
}
