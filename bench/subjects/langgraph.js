import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, HumanMessage, SystemMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { Annotation, END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';

/** The plain two-node graph, with no checkpointer: the least that LangGraph needs for an agent. */
export async function createAgent(scenario) {
  const { endpoint } = scenario;
  const tools = scenario.tools.map(({ execute, inputSchema, ...rest }) =>
    tool(execute, { ...rest, schema: inputSchema }),
  );
  const model = endpoint ? (await httpModel(scenario)).bindTools(tools) : new ScriptedModel(scenario.reply);
  const system = new SystemMessage(scenario.system);

  const graph = new StateGraph(MessagesAnnotation)
    .addNode('model', async ({ messages }, config) => ({
      messages: [await model.invoke([system, ...messages], config)],
    }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition, ['tools', END])
    .addEdge('tools', 'model')
    .compile();
  const recursionLimit = 2 * scenario.maxModelCalls;

  async function generate(message) {
    const { messages } = await graph.invoke({ messages: [new HumanMessage(message)] }, { recursionLimit });
    return messages.at(-1).text;
  }

  async function stream(message) {
    const config = { recursionLimit, streamMode: ['messages', 'values'] };
    let state;
    for await (const [mode, data] of await graph.stream({ messages: [new HumanMessage(message)] }, config)) {
      if (mode === 'values') state = data;
      else if (data[0].type === 'ai') scenario.onToken(data[0].content);
    }
    return state.messages.at(-1).text;
  }

  return { run: endpoint ? stream : generate };
}

/** A node is a bare function that awaits the script, with no chat model around it. */
export function createGraph({ settings: { shape, size }, nodeIds, reply, merge }) {
  const collected = () => Annotation({ reducer: (all, more) => (all.push(...more), all), default: () => [] });
  const stateWith = (more) => new StateGraph(Annotation.Root({ text: Annotation(), ...more }));
  const shapes = {
    sequence() {
      const builder = stateWith({});
      for (const id of nodeIds) builder.addNode(id, async ({ text }) => ({ text: await reply(text) }));
      [START, ...nodeIds].forEach((from, index) => builder.addEdge(from, nodeIds[index] ?? END));
      return builder;
    },
    parallel() {
      const builder = stateWith({ answers: collected() });
      for (const id of nodeIds) {
        builder.addNode(id, async ({ text }) => ({ answers: [await reply(text)] })).addEdge(START, id);
      }
      return builder
        .addNode('merge', ({ answers }) => ({ text: merge(answers) }))
        .addEdge(nodeIds, 'merge')
        .addEdge('merge', END);
    },
    loop: () =>
      stateWith({ passes: Annotation() })
        .addNode('body', async ({ text, passes = 0 }) => ({ text: await reply(text), passes: passes + 1 }))
        .addEdge(START, 'body')
        .addConditionalEdges('body', ({ passes }) => (passes < size ? 'body' : END), ['body', END]),
  };
  const graph = shapes[shape]().compile();
  return { run: async (text) => (await graph.invoke({ text }, { recursionLimit: size + 2 })).text };
}

async function httpModel({ model, endpoint: { apiKey, baseURL } }) {
  const { ChatOpenAICompletions } = await import('@langchain/openai');
  return new ChatOpenAICompletions({ model, apiKey, configuration: { baseURL } });
}

class ScriptedModel extends BaseChatModel {
  #reply;

  constructor(reply) {
    super({});
    this.#reply = reply;
  }

  _llmType() {
    return 'scripted';
  }

  async _generate(messages) {
    const { call, answer: text = '' } = await this.#reply(messages.length - 1);
    const message = new AIMessage({
      content: text,
      tool_calls: call ? [{ type: 'tool_call', id: call.id, name: call.name, args: call.args }] : [],
      usage_metadata: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
    });
    return { generations: [{ text, message }] };
  }
}
