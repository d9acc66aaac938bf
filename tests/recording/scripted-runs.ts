// Scripted models, and agents on them, for the recording tests.
import { Agent, defineTool } from 'agentfootprint-wasm';
import { defineFact, defineInstruction, defineSkill, defineSteering } from 'agentfootprint-wasm/context';
import { recordRun } from 'agentfootprint-wasm/observe';
import { gatedTools, staticTools } from 'agentfootprint-wasm/providers';

export { boundariesOf, throughJson } from '../support/viewers/recording-parts.ts';

export const tool = (name, execute = () => `${name} ran`) =>
  defineTool({ name, description: `The ${name} tool`, execute });

/** A reply that calls one tool. */
export const calling = (name, args = {}, id = `call-${name}`) => ({ toolCalls: [{ id, name, args }] });

/**
 * A model that gives `replies` in turn, from the first again in each run, and keeps its `requests`.
 * A reply is text, part of a response, an error to throw, or a function of the request that gives one of these.
 * `tokens` sets how its text is streamed, and `thenThrow` breaks the stream after them.
 */
export function scripted(replies) {
  const requests = [];
  async function replyTo({ signal, ...request }) {
    requests.push(request);
    const next = replies[request.messages.filter((message) => message.toolCalls).length];
    const reply = typeof next === 'function' ? await next({ ...request, signal }) : next;
    if (reply instanceof Error) throw reply;
    const { tokens, thenThrow, ...parts } = typeof reply === 'string' ? { content: reply } : reply;
    const usage = { input: 10, output: 2 };
    const response = { content: tokens?.join('') ?? '', toolCalls: [], usage, stopReason: 'stop', ...parts };
    return { tokens: tokens ?? [response.content], thenThrow, response };
  }
  return {
    name: 'scripted',
    requests,
    complete: async (request) => (await replyTo(request)).response,
    async *stream(request) {
      const { tokens, thenThrow, response } = await replyTo(request);
      for (const [tokenIndex, content] of tokens.entries()) yield { tokenIndex, content, done: false };
      if (thenThrow) throw thenThrow;
      yield { tokenIndex: tokens.length, content: '', done: true, response };
    },
  };
}

export const builderOn = (provider, options = {}) => Agent.create({ provider, model: 'm', ...options });

/** An agent that calls its one tool once, and then answers. */
export const lookupAgent = (execute = () => 'found', options = {}) =>
  builderOn(scripted([calling('lookup'), 'Done.']), options)
    .system('Be brief.')
    .tool(tool('lookup', execute))
    .build();

/** An agent with every kind of context, some of which comes and goes. */
export const richBuilder = (provider, options = {}, execute = () => ({ celsius: 21.5 })) =>
  builderOn(provider, options)
    .system('Be brief.')
    .tool(tool('lookup', execute))
    .fact(defineFact({ id: 'even', data: 'The step is even.', activeWhen: ({ iteration }) => iteration % 2 === 0 }))
    .steering(defineSteering({ id: 'tone', prompt: 'Be kind.' }))
    .instruction(
      defineInstruction({
        id: 'after-lookup',
        prompt: 'Cite the lookup.',
        activeWhen: ({ lastToolResult }) => lastToolResult?.toolName === 'lookup',
      }),
    )
    .skill(
      defineSkill({
        id: 'billing',
        description: 'Refunds',
        body: 'Check the order first.',
        tools: [tool('refund')],
        autoActivate: 'currentSkill',
      }),
    )
    .toolProvider(
      gatedTools(
        staticTools([tool('odd'), tool('search')]),
        (name, { iteration }) => name !== 'odd' || iteration % 2 === 1,
      ),
    );

export const RICH_REPLIES = [
  calling('lookup', { city: 'Paris' }),
  { content: 'Reading up.', ...calling('read_skill', { id: 'billing' }) },
  calling('search'),
  { tokens: ['All ', 'done.'] },
];

/** An agent that makes `steps` tool calls, each with its own result of `resultChars` characters. */
export function longAgent(steps, resultChars = 16) {
  const calls = Array.from({ length: steps }, (_, step) => calling('lookup', { step }, `call-${step}`));
  const execute = ({ step }) => `result ${step} `.padEnd(resultChars, 'x');
  return builderOn(scripted([...calls, 'Done.']), { maxIterations: steps + 1 })
    .tool(tool('lookup', execute))
    .build();
}

/** Records one run, which may fail. */
export async function record(runner, options = {}, message = 'Hello') {
  const recorder = recordRun(runner, options);
  const outcome = await runner.run(message).catch((error) => error);
  return { recorder, outcome, recording: recorder.toRecording() };
}

export const rowOf = ({ snapshot }, name) => snapshot.recorders?.find((row) => row.name === name);

export const payloadsOf = ({ events }, type) =>
  events.filter((event) => event.type === `agentfootprint.${type}`).map((event) => event.payload);

/** Everything that a runner's listeners are told from now on, as a recording would hold it. */
export function listenTo(runner) {
  const events = [];
  runner.on('*', (event) => {
    const isIterationEnd = event.type === 'agentfootprint.agent.iteration_end';
    const payload = isIterationEnd ? { ...event.payload, history: undefined } : event.payload;
    events.push(JSON.parse(JSON.stringify({ ...event, payload })));
  });
  return events;
}

/** A tool that waits: `reached` resolves once it is called, and `release(result)` lets it return. */
export function gate() {
  let arrive, release;
  const reached = new Promise((resolve) => (arrive = resolve));
  const released = new Promise((resolve) => (release = resolve));
  return { reached, release, execute: () => (arrive(), released) };
}
