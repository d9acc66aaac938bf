import {
  Agent,
  createProvider,
  defineInstruction,
  defineTool,
  LLMCall,
  Loop,
  Parallel,
  Sequence,
} from '../../pkg/node/index.js';

export async function createAgent(scenario) {
  const agent = await buildAgent(scenario);
  return { run: (message) => agent.run({ message }) };
}

export async function buildAgent(scenario) {
  const { settings, endpoint, model } = scenario;
  const provider = endpoint
    ? createProvider({ kind: 'openai', ...endpoint, ...settings.providerOptions })
    : scriptedProvider(scenario);
  const builder = Agent.create({ provider, model, maxIterations: scenario.maxModelCalls })
    .system(scenario.system)
    .tools(scenario.tools.map((tool) => defineTool(tool)));
  for (let index = 0; index < (settings.ruleCount ?? 0); index++) builder.instruction(rule(index));

  const agent = builder.build();
  if (endpoint) agent.on('agentfootprint.stream.token', (event) => scenario.onToken(event.payload.content));
  if (settings.listenToEverything) agent.on('*', readEvent);
  return agent;
}

export function createGraph(scenario) {
  const graph = buildGraph(scenario);
  return { run: (message) => graph.run({ message }) };
}

export function buildGraph({ settings, model, nodeIds, reply, merge }) {
  const provider = {
    name: 'scripted',
    async complete({ messages }) {
      const content = await reply(messages.at(-1).content);
      return { content, toolCalls: [], usage: { input: 1, output: 1 }, stopReason: 'stop' };
    },
  };
  const node = () => LLMCall.create({ provider, model }).system('Add one.').build();
  const shapes = {
    sequence: () => nodeIds.reduce((builder, id) => builder.step(id, node()), Sequence.create()),
    parallel: () =>
      nodeIds
        .reduce((builder, id) => builder.branch(id, node()), Parallel.create())
        .mergeWithFn((answers) => merge(Object.values(answers))),
    loop: () => Loop.create().repeat(node()).times(settings.size),
  };
  return shapes[settings.shape]().build();
}

function scriptedProvider({ reply }) {
  return {
    name: 'scripted',
    async complete({ messages }) {
      const { call, answer } = await reply(messages.length);
      return {
        content: answer ?? '',
        toolCalls: call ? [{ id: call.id, name: call.name, args: call.args }] : [],
        usage: { input: 100, output: 10 },
        stopReason: call ? 'tool_use' : 'stop',
      };
    },
  };
}

/** One rule in fifty is active, and other ones at each step, so the system prompt keeps changing. */
function rule(index) {
  return defineInstruction({
    id: `rule-${index}`,
    prompt: `Rule ${index}: name the source of every figure that you quote.`,
    activeWhen: ({ iteration }) => iteration % 50 === index % 50,
  });
}

/** Touches the payload, as a real listener would. */
function readEvent({ type, payload }) {
  if (payload === undefined) throw new Error(`${type} has no payload.`);
}
