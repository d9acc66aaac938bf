// An AI SDK provider as the agent's provider. Any other, such as @ai-sdk/mistral, goes in the same place.

import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Agent, withRetry } from 'agentfootprint-wasm';
import { aiSdk } from 'agentfootprint-wasm/ai-sdk';
import { startModelServer } from './support/model-server.js';

const server = await startModelServer();
const local = createOpenAICompatible({ name: 'local', baseURL: server.baseURL });
const agent = Agent.create({ provider: withRetry(aiSdk(local)), model: 'tiny' }).build();
console.log(await agent.run('Hello'));
server.close();

// It prints:
// tiny heard: Hello
