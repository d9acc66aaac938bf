// The ways in which the tests call a provider.
import { Agent, defineTool } from 'agentfootprint-wasm';
import { openai } from 'agentfootprint-wasm/providers';
import { serve } from '../support/openai-server.ts';

export const REQUEST = { model: 'm', messages: [{ role: 'user', content: 'Hello' }] };

/** A server with these replies, and a provider and an agent on it. `ran` lists the tool calls that were run. */
export async function connect(replies, options = {}) {
  const { baseURL, requests } = await serve(...replies);
  const provider = openai({ baseURL, apiKey: 'test', maxRetries: 0, ...options });
  return { baseURL, requests, provider, ...agentOn(provider) };
}

export function agentOn(provider, toolNames = ['weather', 'time']) {
  const [ran, events] = [[], []];
  const tools = toolNames.map((name) =>
    defineTool({ name, description: `The ${name}`, execute: (args) => (ran.push([name, args]), `${name} result`) }),
  );
  const agent = Agent.create({ provider, model: 'm' }).tools(tools).build();
  agent.on('*', (event) => events.push(event));
  const payloads = (type) =>
    events.filter((event) => event.type === `agentfootprint.${type}`).map((event) => event.payload);
  return { agent, ran, events, payloads };
}

/** Reads a stream to its end. */
export async function streamed(provider, request = REQUEST) {
  const chunks = [];
  for await (const chunk of provider.stream(request)) chunks.push(chunk);
  return {
    chunks,
    text: chunks.map((chunk) => chunk.content).join(''),
    thinking: chunks.map((chunk) => chunk.thinkingDelta ?? '').join(''),
    response: chunks.at(-1).response,
  };
}

/** A provider that sends nothing, and gets `body` in reads that end at `offsets`. */
export function reading(body, offsets = [], create = openai, apiKey = 'test') {
  const bytes = Buffer.from(body);
  const ends = [...offsets, bytes.length];
  async function fetch() {
    const reads = ends.map((end, at) => bytes.subarray(ends[at - 1] ?? 0, end)).values();
    function pull(stream) {
      const { done, value } = reads.next();
      return done ? stream.close() : stream.enqueue(value);
    }
    return new Response(new ReadableStream({ pull }));
  }
  return create({ baseURL: 'http://127.0.0.1:9', apiKey, fetch, maxRetries: 0 });
}

export const offsetsOf = (body) => [...Buffer.from(body).keys()];

/** What a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );
