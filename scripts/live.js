// Runs tests/live against the server that the environment names.

import { setUpAndBuild } from './lib/ready.js';
import { handOver } from './lib/shell.js';

if (!process.env.OPENAI_BASE_URL) {
  console.error(`The live test needs a server such as llama.cpp's, which speaks three formats. Name one:

  OPENAI_BASE_URL=http://127.0.0.1:8080/v1 npm run test:live

Its chat template must read content that is a list of parts, as llama.cpp makes of the last two.
For retrieval, name a server of embeddings in EMBEDDINGS_BASE_URL, and its model in EMBEDDINGS_MODEL.
Add OPENAI_API_KEY and LLM_MODEL if the server needs them. If it lacks Responses or
Anthropic Messages, list the providers that it does serve, as in LLM_FORMATS=openai.`);
  process.exit(1);
}

await setUpAndBuild();
handOver('vitest', ['run', '--config', 'tests/live/vitest.config.ts']);
