// The loop with no framework: no validation, no events, no error handling.

export function createAgent(scenario) {
  const toolsByName = new Map(scenario.tools.map((tool) => [tool.name, tool]));
  const callModel = scenario.endpoint ? httpModel(scenario) : (messages) => scenario.reply(messages.length - 1);

  async function converse(message) {
    const messages = [
      { role: 'system', content: scenario.system },
      { role: 'user', content: message },
    ];
    for (;;) {
      const { call, answer } = await callModel(messages);
      if (!call) {
        messages.push({ role: 'assistant', content: answer });
        return messages;
      }
      const { id, name, args, argsJson } = call;
      const result = await toolsByName.get(name).execute(args);
      messages.push(
        { role: 'assistant', tool_calls: [{ id, type: 'function', function: { name, arguments: argsJson } }] },
        { role: 'tool', tool_call_id: id, content: typeof result === 'string' ? result : JSON.stringify(result) },
      );
    }
  }

  return {
    run: async (message) => (await converse(message)).at(-1).content,
    async record(message) {
      const messages = await converse(message);
      return { answer: messages.at(-1).content, jsonBytes: () => Buffer.byteLength(JSON.stringify(messages)) };
    },
  };
}

function httpModel({ endpoint, model, tools, onToken }) {
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${endpoint.apiKey}` };
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));

  return async (messages) => {
    const body = JSON.stringify({ model, messages, tools: functions, stream: true });
    const response = await fetch(`${endpoint.baseURL}/chat/completions`, { method: 'POST', headers, body });
    if (!response.ok) throw new Error(await response.text());

    let answer = '';
    let call;
    await forEachDelta(response, ({ content, tool_calls }) => {
      if (content) {
        answer += content;
        onToken(content);
      } else if (tool_calls) {
        const [{ id, function: fragment }] = tool_calls;
        call ??= { id, name: fragment.name, argsJson: '' };
        call.argsJson += fragment.arguments;
      }
    });
    return call ? { call: { ...call, args: JSON.parse(call.argsJson) } } : { answer };
  };
}

async function forEachDelta(response, onDelta) {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const bytes of response.body) {
    const events = (unfinished + decoder.decode(bytes, { stream: true })).split('\n\n');
    unfinished = events.pop();
    for (const event of events) {
      if (event === 'data: [DONE]') continue;
      const [choice] = JSON.parse(event.slice('data: '.length)).choices;
      if (choice) onDelta(choice.delta);
    }
  }
}
