import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, HumanMessage, SystemMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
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
