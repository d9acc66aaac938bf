// Small runners to compose, and ways to look at their runs.
import { Agent, LLMCall, Parallel, Sequence } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { call, listen, response } from '../support/agents.js';
import { expectViewersAccept } from '../support/viewers/index.ts';

export const lastOf = ({ messages }) => messages.at(-1).content;
export const hasResult = ({ messages }) => messages.at(-1).role === 'tool';

/** A provider that answers `reply(last message, request)`, and keeps its requests. */
export function answering(reply) {
  const requests = [];
  const complete = async (request) => (requests.push(request), response(await reply(lastOf(request), request)));
  return { name: 'answering', requests, complete };
}

export const llm = (reply) =>
  LLMCall.create({ provider: answering(reply), model: 'm' })
    .system('Answer.')
    .build();
export const adding = (suffix) => llm((message) => message + suffix);
export const failing = (message = 'down') => llm(() => Promise.reject(new Error(message)));

/** An agent that gives its message to the tool, and answers with `finish` of the result. */
export function using(tool, finish = (result) => result) {
  const reply = (message, request) =>
    hasResult(request) ? finish(message) : [call(tool.schema.name, { message }, 'c1')];
  return Agent.create({ provider: answering(reply), model: 'm' })
    .tool(tool)
    .build();
}
export const delegating = (runner, finish) =>
  using(runner.asTool({ name: 'delegate', description: 'Delegates.' }), finish);

export const sequenceOf = (...steps) =>
  steps.reduce((builder, step, at) => builder.step(`s${at}`, step), Sequence.create()).build();

/** A builder that lacks its merge. A branch is a runner, or a runner and its options. */
export const branching = (branches, options) =>
  branches.reduce((builder, branch, at) => builder.branch(`b${at}`, ...[branch].flat()), Parallel.create(options));
export const joined = (answers) => Object.values(answers).join('|');
export const parallelOf = (...branches) => branching(branches).mergeWithFn(joined).build();

export async function recorded(runner, input = 'go', options = {}) {
  const [heard, recorder] = [listen(runner), recordRun(runner)];
  const outcome = await runner.run(input, options).then(
    (output) => ({ output }),
    (error) => ({ error }),
  );
  const [recording, packed] = [recorder.toRecording(), recorder.pack()];
  recorder.stop();
  return { ...heard, ...outcome, recording, packed };
}

export const callsIn = ({ payloads }) => ({
  modelCalls: payloads('stream.llm_start').length,
  toolCalls: payloads('stream.tool_start').length,
});

export const expectViewable = (run) => expectViewersAccept(run.recording, callsIn(run));
