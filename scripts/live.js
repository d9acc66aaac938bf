// Runs tests/live against the server that the environment names.

import { setUpAndBuild } from './lib/ready.js';
import { handOver } from './lib/shell.js';

if (!process.env.OPENAI_BASE_URL) {
  console.error(`The live test needs an OpenAI-compatible server. Name one:

  OPENAI_BASE_URL=http://127.0.0.1:8080/v1 npm run test:live

Add OPENAI_API_KEY and LLM_MODEL if the server needs them.`);
  process.exit(1);
}

await setUpAndBuild();
handOver('vitest', ['run', '--config', 'tests/live/vitest.config.ts']);
