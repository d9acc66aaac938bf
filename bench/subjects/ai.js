import { generateText, isStepCount, jsonSchema, streamText, tool } from 'ai';

export async function createAgent(scenario) {
  const { endpoint } = scenario;
  const tools = scenario.tools.map(({ name, description, inputSchema, execute }) => [
    name,
    tool({ description, inputSchema: jsonSchema(inputSchema), execute }),
  ]);
  const options = {
    model: endpoint
      ? (await import('@ai-sdk/openai')).createOpenAI(endpoint).chat(scenario.model)
      : scriptedModel(scenario),
    instructions: scenario.system,
    tools: Object.fromEntries(tools),
    stopWhen: isStepCount(scenario.maxModelCalls),
    telemetry: { isEnabled: false },
  };

  async function generate(prompt) {
    return (await generateText({ ...options, prompt })).text;
  }

  async function stream(prompt) {
    const result = streamText({ ...options, prompt });
    for await (const token of result.textStream) scenario.onToken(token);
    return result.text;
  }

  return { run: endpoint ? stream : generate };
}

// Not the SDK's mock model, which keeps every request that it gets.
function scriptedModel({ model, reply }) {
  return {
    specificationVersion: 'v4',
    provider: 'scripted',
    modelId: model,
    supportedUrls: {},
    async doGenerate({ prompt }) {
      const { call, answer } = await reply(prompt.length - 1);
      const part = call
        ? { type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.argsJson }
        : { type: 'text', text: answer };
      return {
        content: [part],
        finishReason: { unified: call ? 'tool-calls' : 'stop', raw: undefined },
        usage: { inputTokens: { total: 100 }, outputTokens: { total: 10 } },
        warnings: [],
      };
    },
  };
}
