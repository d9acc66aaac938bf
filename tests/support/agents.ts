// Scripted agents for behaviour tests.

import { Agent, defineTool } from 'agentfootprint-wasm';
import { vi } from 'vitest';

const PREFIX = 'agentfootprint.';
let callsMade = 0;

export const call = (name, args = {}, id = `call-${++callsMade}`) => ({ id, name, args });

/** A whole response, from its text, its tool calls or some of its fields. */
export function response(reply) {
  const fields = typeof reply === 'string' ? { content: reply } : Array.isArray(reply) ? { toolCalls: reply } : reply;
  return { content: '', toolCalls: [], usage: { input: 3, output: 2 }, stopReason: 'stop', ...fields };
}

/** A provider that keeps its requests. It gives the replies in turn, calling any that is a function, and then `done`. */
export function scripted(replies = []) {
  const requests = [];
  async function complete(request) {
    const reply = replies[requests.push(request) - 1] ?? 'done';
    return response(typeof reply === 'function' ? await reply(request) : reply);
  }
  return { name: 'scripted', requests, complete };
}

/** A tool whose `execute` is a spy. */
export const tool = (name, execute = () => `${name} ran`, more = {}) =>
  defineTool({ name, description: `About ${name}`, execute: vi.fn(execute), ...more });

/** Collects events. Types are given without their common prefix. */
export function listen(source) {
  const events = [];
  source.on('*', (event) => events.push(event));
  return {
    events,
    types: (pattern = /./) => events.map(({ type }) => type.replace(PREFIX, '')).filter((type) => pattern.test(type)),
    payloads: (type) => events.filter((event) => event.type === PREFIX + type).map(({ payload }) => payload),
  };
}

/** An agent on a scripted provider, with its requests and events. */
export function setUp(replies = [], extend = (builder) => builder, options = {}) {
  const provider = options.provider ?? scripted(replies);
  const agent = extend(Agent.create({ model: 'm', ...options, provider })).build();
  const { requests } = provider;
  return {
    agent,
    requests,
    ...listen(agent),
    /** The tool messages of the latest request. */
    told: () => requests.at(-1).messages.flatMap(({ role, content }) => (role === 'tool' ? [content] : [])),
    prompts: () => requests.map(({ systemPrompt }) => systemPrompt),
    offers: () => requests.map(({ tools = [] }) => tools.map(({ name }) => name)),
  };
}

/** The same after one run, with its answer. */
export async function ran(replies, extend, options) {
  const scene = setUp(replies, extend, options);
  return { ...scene, answer: await scene.agent.run('go') };
}

/** One run in which the model calls the tool once. */
export const ranTool = (subject, args = {}, options = {}) =>
  ran([[call(subject.schema.name, args, 'c1')]], (builder) => builder.tool(subject), options);

export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function deferred() {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}

/** A callback that never finishes, and a promise of the arguments of its first call. */
export function stall() {
  const { promise, resolve } = deferred();
  return { entered: promise, hang: (...args) => (resolve(args), new Promise(() => {})) };
}

export const nextTurn = () => new Promise((resolve) => setImmediate(resolve));

/** Matches a refusal whose message names `word`. */
export const naming = (word) => new RegExp(`\\b${word}\\b`);
