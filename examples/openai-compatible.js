// The OpenAI provider, against any server that speaks Chat Completions.

import { Agent, openai } from 'agentfootprint-wasm';
import { startModelServer } from './support/model-server.js';

const server = await startModelServer();
const agent = Agent.create({ provider: openai({ baseURL: server.baseURL, apiKey: '' }), model: 'tiny' }).build();
console.log(await agent.run('Hello'));
server.close();

// It prints:
// tiny heard: Hello
