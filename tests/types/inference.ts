// Compiled and never run. A type that decayed to `any` fails an `Exactly`, or leaves an expected error unmet.

import { Agent, Chart, defineTool, isPaused, mock, type RunnerPauseOutcome } from 'agentfootprint-wasm';
import { type AgentfootprintEvent, type AgentfootprintEventMap, EventDispatcher } from 'agentfootprint-wasm/observe';
import { z } from 'zod';

type Exactly<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<Type>(true)` compiles only if the value has just that type. */
declare function typeOf<Actual>(value: Actual): { is<Expected>(same: Exactly<Actual, Expected>): void };

const builder = () => Agent.create({ provider: mock(), model: 'mock' });

export function theCheckTellsAnyFromOtherTypes() {
  // @ts-expect-error: `any` is no string.
  typeOf(JSON.parse('""')).is<string>(true);
}

export function toolArgumentsInferFromZod() {
  const forecast = defineTool({
    name: 'forecast',
    description: 'The weather in the days to come.',
    inputSchema: z.object({
      city: z.string(),
      days: z.number().default(1),
      unit: z.enum(['C', 'F']).optional(),
      from: z.string().transform((text) => new Date(text)),
    }),
    checkIn: (args) => {
      typeOf(args.days).is<number>(true);
      return args.days > 7;
    },
    execute: (args) => {
      // The schema's output: the default is filled in, and the transform applied.
      typeOf(args).is<{ city: string; days: number; unit?: 'C' | 'F' | undefined; from: Date }>(true);
      return { degrees: 18 };
    },
  });
  typeOf(null as unknown as Awaited<ReturnType<typeof forecast.execute>>).is<{ degrees: number }>(true);
  builder().tool(forecast).tools([forecast]);
}

export function toolArgumentsOfJsonSchemaAreUnknown() {
  defineTool({
    name: 'echo',
    description: 'Says it back.',
    inputSchema: { type: 'object' },
    execute: (args) => typeOf(args).is<Record<string, unknown>>(true),
  });
}

export async function runTypedInfersFromZod() {
  const Verdict = z.object({ refund: z.boolean(), amount: z.string().transform(Number) });
  const agent = builder().outputSchema(Verdict).system('Decide.').build();
  const [verdict, parsed] = [await agent.runTyped('Refund?'), agent.parseOutput('{}')];
  typeOf(verdict).is<{ refund: boolean; amount: number }>(true);
  typeOf(parsed).is<{ refund: boolean; amount: number }>(true);

  builder()
    .outputSchema(Verdict)
    // @ts-expect-error: the fallback must give the schema's value.
    .outputFallback({ fallback: () => ({ refund: 'no' }) });

  const unchecked = await builder().build().runTyped('Refund?');
  typeOf(unchecked).is<unknown>(true);
}

export async function aPauseNarrowsTheResult() {
  const result = await builder().build().run('Hello');
  if (isPaused(result)) typeOf(result).is<RunnerPauseOutcome>(true);
  else typeOf(result).is<string>(true);
}

export async function payloadsNarrowByName() {
  const agent = builder().build();
  agent.on('agentfootprint.stream.token', (event) => {
    typeOf(event).is<AgentfootprintEventMap['agentfootprint.stream.token']>(true);
    typeOf(event.payload.content).is<string>(true);
    // @ts-expect-error: that field belongs to another event.
    console.log(event.payload.toolName);
  });

  agent.on('agentfootprint.stream.*', (event) => {
    if (event.type === 'agentfootprint.stream.tool_start') typeOf(event.payload.toolName).is<string>(true);
    // @ts-expect-error: not every event of the domain has it.
    else console.log(event.payload.toolName);
    // @ts-expect-error: that event is of another domain.
    console.log(event.type === 'agentfootprint.agent.turn_end');
  });

  agent.on('*', (event) => typeOf(event).is<AgentfootprintEvent>(true));
  agent.on('shop.checkout', ({ payload }) => typeOf(payload.total).is<unknown>(true));
  new EventDispatcher().once('agentfootprint.stream.token', ({ payload }) => typeOf(payload.content).is<string>(true));

  for await (const event of agent.start('Hello').events) {
    if (event.type === 'agentfootprint.stream.token') typeOf(event.payload.tokenIndex).is<number>(true);
  }
}

export function aChartsStateTypesItsStages() {
  Chart.create<{ count: number }>().stage('count', (scope) => {
    typeOf(scope.get('count')).is<number | undefined>(true);
    // @ts-expect-error: the key holds a number.
    scope.set('count', 'one');
  });
}
