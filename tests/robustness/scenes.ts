// The valid values that the rows start from, and the runs in which they take effect.

import { Agent, defineSkill, defineTool, LLMCall, recordRun } from 'agentfootprint-wasm';
import { call, collect, response } from '../support/agents.js';
import { whole } from './mutations.js';

export const id = 'one';
export const text = 'Some text.';
export const listener = () => {};
export const identity = { tenant: 't', principal: 'p', conversationId: 'c' };
/** Enough of a signal to be taken for one, so that each of its parts is tried too. */
export const signal = { aborted: false, addEventListener() {}, removeEventListener() {} };
export const inputSchema = { type: 'object', properties: { city: { type: 'string', pattern: '.' } } };
export const schema = { name: 'act', description: text, inputSchema };
export const tool = whole(defineTool({ name: 'act', description: text, execute: () => 'acted' }));
export const skill = whole(defineSkill({ id, description: text, body: text }));
export const request = { model: 'm', messages: [{ role: 'user', content: text }] };
export const standardSchema = (result) => ({
  '~standard': { version: 1, vendor: 'own', validate: () => result, jsonSchema: { input: () => inputSchema } },
});

/** It calls `act` once if that is offered, and then answers. */
export const reply = ({ tools, messages }) =>
  response(tools?.length && messages.at(-1).role === 'user' ? [call('act', { city: 'Oslo' }, 'c1')] : '{"ok":true}');
export const provider = whole({ name: 'own', complete: async (asked) => reply(asked) });
export const model = { provider, model: 'm' };
export const builder = (options?) => Agent.create({ ...model, ...options });
export const agent = () => builder().tool(tool).build();
export const runner = LLMCall.create(model).build();

/** Runs it with a listener and a recorder, so that every value is also announced and exported. */
export async function watched(built, start = () => built.run('go')) {
  const recorder = recordRun(built);
  const off = built.on('*', listener);
  try {
    return await start();
  } finally {
    recorder.toRecording();
    recorder.discard();
    off();
  }
}

export const ran = (unbuilt) => watched(unbuilt.build());
export const ranWithTool = (unbuilt) => ran(unbuilt.tool(tool));
export const ranOn = (given) => ranWithTool(builder({ provider: given }));

/** Calls a provider both ways. */
export async function asked(given, what = request) {
  await given.complete(what);
  await collect(given.stream(what));
}
