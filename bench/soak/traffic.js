// A server's mixed traffic: answers, faults, aborts and pauses, on shared agents and on agents built per request.

import {
  Agent,
  askHuman,
  defineMemory,
  defineTool,
  InMemoryStore,
  isPaused,
  mockEmbedder,
  openai,
  recordRun,
  Sequence,
  toSSE,
} from '../../pkg/index.js';

/** What the user asks for decides the run's fate. Each has the outcome that it must reach. */
const FATES = {
  answer: 'done',
  'tool fault': 'done',
  'bad arguments': 'done',
  'provider fault': 'ERR_PROVIDER',
  'cut stream': 'ERR_STREAM_CUT_OFF',
  abort: 'ERR_RUN_ABORTED',
  timeout: 'ERR_RUN_TIMEOUT',
  pause: 'done',
  'abandoned pause': 'paused',
};

const never = () => new Promise(() => {});
const aborts = new Map();
/** As a server's shutdown signal, it outlives every run. */
const lasting = new AbortController();

function replyTo(messages) {
  if (messages.at(-1).role === 'tool') return { content: 'done' };
  const [fate, id] = messages.at(-1).content.split(':');
  return { fate, args: { fate: fate === 'bad arguments' ? 0 : fate, id } };
}

const ownProvider = {
  name: 'own',
  complete: never,
  async *stream({ messages }) {
    const { content = '', fate, args } = replyTo(messages);
    if (fate === 'provider fault') throw new Error('The model is down.');
    yield { tokenIndex: 0, content, done: false };
    if (fate === 'cut stream') throw Object.assign(new Error('Cut.'), { isCut: true });
    const toolCalls = args ? [{ id: 'c', name: 'work', args }] : [];
    const response = { content, toolCalls, usage: { input: 1, output: 1 }, stopReason: 'stop' };
    yield { tokenIndex: 1, content: '', done: true, response };
  },
};

async function serve(_, { body }) {
  const { content, fate, args } = replyTo((await new Response(body).json()).messages);
  if (fate === 'provider fault') return Response.json({ error: { message: 'The model is down.' } }, { status: 500 });
  const tool_calls = args && [{ index: 0, id: 'c', function: { name: 'work', arguments: JSON.stringify(args) } }];
  const frame = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
  const ending = fate === 'cut stream' ? '' : `${frame({ delta: {}, finish_reason: 'stop' })}data: [DONE]\n\n`;
  const headers = { 'content-type': 'text/event-stream' };
  return new Response(frame({ delta: { content, tool_calls } }) + ending, { headers });
}

const httpProvider = openai({ baseURL: 'http://127.0.0.1/v1', apiKey: 'soak-key-0123', fetch: serve, maxRetries: 0 });

const work = defineTool({
  name: 'work',
  description: 'Does the work.',
  inputSchema: { type: 'object', properties: { fate: { type: 'string' } } },
  execute({ fate, id }, { signal }) {
    if (fate === 'tool fault') throw new Error('The tool broke.');
    if (fate.endsWith('pause')) askHuman({ question: 'Go on?' });
    if (fate === 'abort') aborts.get(id)();
    return fate === 'abort' || fate === 'timeout' ? never(signal) : { id, rows: `${id} `.repeat(200) };
  },
});

const store = new InMemoryStore();
const strategy = { kind: 'topK', embedder: mockEmbedder(), threshold: 0 };
const memory = defineMemory({ id: 'past', type: 'episodic', strategy, store });

function agentOn(provider, remembers) {
  const builder = Agent.create({ provider, model: 'm' }).system('Be brief.').tool(work);
  const agent = (remembers ? builder.memory(memory) : builder).build();
  agent.on('agentfootprint.agent.*', () => agent.id);
  return agent;
}

const shared = new Map();

function runnerFor({ isShared, isHttp, remembers, isNested }) {
  const key = [isHttp, remembers, isNested].join();
  if (isShared && shared.has(key)) return shared.get(key);
  const agent = agentOn(isHttp ? httpProvider : ownProvider, remembers);
  const runner = isNested ? Sequence.create().step('only', agent).build() : agent;
  if (isShared) shared.set(key, runner);
  return runner;
}

/** The periods have no common factor, so that every combination comes up. */
function traitsOf(number) {
  const fates = Object.keys(FATES);
  return {
    fate: fates[number % fates.length],
    isShared: number % 2 === 0,
    isRecorded: number % 5 === 0,
    remembers: number % 7 === 0,
    isHttp: number % 11 < 3,
    isNested: number % 13 === 0,
    isStreamed: number % 17 === 0,
  };
}

async function outcomeOf(runner, input, options, { fate, isShared, isRecorded, isStreamed }) {
  const handle = isShared || isStreamed ? runner.start(input, options) : undefined;
  // It is neither stopped nor discarded, so the collector has to free it.
  const recorder = isRecorded ? recordRun(handle ?? runner) : undefined;
  if (isStreamed) await toSSE(handle).toResponse().text();
  try {
    const result = await (handle?.result ?? runner.run(input, options));
    if (!isPaused(result)) return result;
    return fate === 'pause' ? await runner.start({ checkpoint: result.checkpoint, input: 'Yes.' }).result : 'paused';
  } catch (error) {
    return error.cause?.isCut ? 'ERR_STREAM_CUT_OFF' : (error.code ?? error);
  } finally {
    recorder?.pack();
  }
}

/** Serves the request of that number, and throws unless it ends as it should. */
export async function serveRequest(number) {
  const traits = traitsOf(number);
  const [{ fate }, id, controller] = [traits, String(number), new AbortController()];
  const identity = { conversationId: id };
  const signal = fate === 'abort' ? controller.signal : lasting.signal;
  const options = { identity, signal, timeoutMs: fate === 'timeout' ? 5 : 600_000 };
  aborts.set(id, () => controller.abort());
  const outcome = await outcomeOf(runnerFor(traits), `${fate}:${id}`, options, traits);
  aborts.delete(id);
  if (traits.remembers) await store.forget(identity);
  if (outcome !== FATES[fate]) throw new Error(`Request ${id}, ${JSON.stringify(traits)}, ended as ${outcome}.`);
}
