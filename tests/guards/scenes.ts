// What the tests of guards share.

import { Agent, Conditional, Loop, mock, Parallel, Sequence } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { inspect } from 'node:util';
import { expect } from 'vitest';
import { call, scripted } from '../support/agents.js';

export const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** All that can be read from a value, an error's hidden fields and causes included. */
export const dump = (value) =>
  inspect(value, { depth: null, showHidden: true, maxArrayLength: null, maxStringLength: null, breakLength: Infinity });

export const throwing = (thrown) => () => {
  throw thrown;
};

export const builderOn = (provider, options = {}) => Agent.create({ provider, model: 'm', ...options });

export const streaming = (...replies) => mock({ replies, chunkDelayMs: 0 });

export const lines = (messages) => messages.map(({ role, content }) => `${role}: ${content}`);

/** Each call is followed, in order and at once, by its one result, and there is no other result. */
export function expectPaired(messages) {
  let open = [];
  for (const message of messages) {
    if (message.role === 'tool') expect(message.toolCallId).toBe(open.shift());
    else {
      expect(open).toEqual([]);
      open = (message.toolCalls ?? []).map(({ id }) => id);
    }
  }
  expect(open).toEqual([]);
}

/** Starts or resumes a run, and gives its recording with its `result` or its `error`. */
export async function recorded(runner, input = 'go', options = undefined) {
  const handle = runner.start(input, options);
  const recorder = recordRun(handle);
  const outcome = await handle.result.then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  return { ...outcome, handle, recorder, recording: recorder.toRecording() };
}

export function withoutJournal(recording) {
  const recorders = recording.snapshot.recorders.filter(({ name }) => name !== 'Journal');
  return { ...recording, snapshot: { ...recording.snapshot, recorders } };
}

const bystander = () => builderOn(scripted()).build();

/** Each composition around one child. */
export const COMPOSITIONS = {
  Sequence: (child) => Sequence.create().step('a', child).step('b', bystander()).build(),
  Parallel: (child) =>
    Parallel.create()
      .branch('a', child, { required: true })
      .branch('b', bystander())
      .mergeWithFn(({ a, b }) => `${a} ${b}`)
      .build(),
  Conditional: (child) =>
    Conditional.create()
      .when('a', () => true, child)
      .otherwise('b', bystander())
      .build(),
  Loop: (child) => Loop.create().repeat(child).times(1).build(),
};

/** An agent that calls `child` as a tool once, and then answers. */
export const delegatingTo = (child, options = {}, provider = scripted([[call('helper', { message: 'go' })]])) =>
  builderOn(provider, options)
    .tool(child.asTool({ name: 'helper', description: 'Helps.' }))
    .build();

export function rootCause(error) {
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}
