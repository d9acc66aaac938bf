import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool, Usage } from '@openai/agents';

setTracingDisabled(true);

export async function createAgent(scenario) {
  const { endpoint, maxModelCalls: maxTurns } = scenario;
  const agent = new Agent({
    name: 'bench',
    instructions: scenario.system,
    model: endpoint
      ? await new OpenAIProvider({ ...endpoint, useResponses: false }).getModel(scenario.model)
      : scriptedModel(scenario),
    tools: scenario.tools.map(({ inputSchema, ...rest }) => tool({ ...rest, parameters: inputSchema })),
  });
  const runner = new Runner({ tracingDisabled: true });

  async function generate(message) {
    return (await runner.run(agent, message, { maxTurns })).finalOutput;
  }

  async function stream(message) {
    const result = await runner.run(agent, message, { maxTurns, stream: true });
    for await (const { type, data } of result) {
      if (type === 'raw_model_stream_event' && data.type === 'output_text_delta') scenario.onToken(data.delta);
    }
    await result.completed;
    return result.finalOutput;
  }

  return { run: endpoint ? stream : generate };
}

function scriptedModel({ reply }) {
  return {
    async getResponse({ input }) {
      const { call, answer } = await reply(typeof input === 'string' ? 1 : input.length);
      const item = call
        ? { type: 'function_call', callId: call.id, name: call.name, arguments: call.argsJson, status: 'completed' }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer }], status: 'completed' };
      return {
        output: [item],
        usage: new Usage({ requests: 1, inputTokens: 100, outputTokens: 10, totalTokens: 110 }),
      };
    },
  };
}
