// A run's spans, under the span of the request that started it.

import { context } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Agent, defineTool, mock } from 'agentfootprint-wasm';
import { instrument } from 'agentfootprint-wasm/otel';

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
const exporter = new InMemorySpanExporter();
const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('shop');

const replies = [{ toolCalls: [{ id: 'call-1', name: 'track', args: {} }] }, 'Tomorrow.'];
const agent = Agent.create({ name: 'Support', provider: mock({ replies }), model: 'scripted' })
  .tool(defineTool({ name: 'track', description: 'Where the parcel is.', execute: () => 'On its way.' }))
  .build();
instrument(agent, { tracer });

await tracer.startActiveSpan('POST /chat', (span) => agent.run('When does my parcel come?').finally(() => span.end()));
print(undefined, '');

function print(parentId, margin) {
  for (const span of exporter.getFinishedSpans().filter((span) => span.parentSpanContext?.spanId === parentId)) {
    console.log(margin + span.name);
    print(span.spanContext().spanId, `${margin}  `);
  }
}

// It prints:
// POST /chat
//   invoke_agent Support
//     chat scripted
//     execute_tool track
//     chat scripted
