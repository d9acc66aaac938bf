// A small shop agent on a model that answers from what it is shown, for the tests of explanations.
import { Agent, defineFact } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { call, response, tool } from '../support/agents.js';

export const QUESTION = 'How long may I return it?';
export const PLANT = 'The window is 90 days.';

export const shownIn = ({ systemPrompt = '', messages }) =>
  [systemPrompt, ...messages.map(({ content }) => content)].join('\n');

export const hasResult = ({ messages }) => messages.some(({ role }) => role === 'tool');

/** Believes the plant wherever it is. */
export const gullible = (request) => (shownIn(request).includes(PLANT) ? '90 days' : '30 days');

/** Looks the policy up, and then answers. */
export const lookingUp =
  (answer = gullible, first = {}) =>
  (request) =>
    hasResult(request) ? answer(request) : { toolCalls: [call('policy', { topic: 'returns' }, 'c1')], ...first };

/** A provider whose reply is a function of the request, and that keeps its requests. */
export function model(reply) {
  const requests = [];
  const complete = async (request) => (requests.push(request), response(await reply(request)));
  return { name: 'shop', requests, complete };
}

/** `facts` maps ids to texts, or to options of `defineFact`. With `result` there is a `policy` tool that gives it. */
export function shop({
  reply = gullible,
  facts = {},
  result,
  system = 'Be brief.',
  options,
  toolOptions,
  extend,
} = {}) {
  const provider = model(reply);
  const policy = tool('policy', typeof result === 'function' ? result : () => result, toolOptions);
  const builder = Agent.create({ provider, model: 'm', ...options }).system(system);
  for (const [id, fact] of Object.entries(facts)) {
    builder.fact(defineFact({ id, ...(typeof fact === 'string' ? { data: fact } : fact) }));
  }
  if (result !== undefined) builder.tool(policy);
  extend?.(builder);
  return { agent: builder.build(), provider, requests: provider.requests, execute: policy.execute };
}

/** The same after one recorded run, with its requests and tool calls forgotten. */
export async function recorded(setting = {}) {
  const scene = shop(setting);
  const recorder = recordRun(scene.agent, { redact: setting.redact });
  const outcome = await scene.agent.run(setting.message ?? QUESTION).catch((error) => error);
  const [recording, packed] = [recorder.toRecording(), recorder.pack()];
  recorder.stop();
  scene.execute.mockClear();
  return { ...scene, outcome, recording, packed, asked: scene.requests.splice(0) };
}

export const IN_FACT = { facts: { a: 'We sell shoes.', plant: PLANT, b: 'We are in Oslo.' } };
export const IN_RESULT = { reply: lookingUp(), result: `Keep the receipt. ${PLANT} Bring the box.` };

export const idsOf = (pieces) => pieces.map((piece) => (Array.isArray(piece) ? idsOf(piece) : piece.id));
