// Any object with a name and a `complete` is a provider. This one looks at a message's attachment.

import { LLMCall } from 'agentfootprint-wasm';

const provider = {
  name: 'measuring',
  async complete({ messages }) {
    const [{ mediaType, data }] = messages.at(-1).attachments;
    return {
      content: `${data.length} bytes of ${mediaType}`,
      toolCalls: [],
      usage: { input: 0, output: 0 },
      stopReason: 'stop',
    };
  },
};

const attachments = [{ mediaType: 'application/pdf', data: new TextEncoder().encode('%PDF-1.7') }];
console.log(await LLMCall.create({ provider, model: 'any' }).build().run({ message: 'What is this?', attachments }));

// It prints:
// 8 bytes of application/pdf
