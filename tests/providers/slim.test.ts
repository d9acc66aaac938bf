import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** A process loads one build, so each gets its own. The `fetch` sends nothing. */
function errorsOn(build) {
  const script = `
    import { readFileSync } from 'node:fs';
    import * as slim from 'agentfootprint-wasm/slim';
    await slim.init(readFileSync(new URL(import.meta.resolve('agentfootprint-wasm/${build}.wasm'))));
    const options = { apiKey: 'k', baseURL: 'https://a.test', fetch: async () => new Response('', { status: 418 }) };
    const providers = [
      slim.openai(options),
      slim.azureOpenai({ ...options, apiVersion: '1', deployment: 'd' }),
      ...[slim.openaiResponses, slim.anthropic, slim.gemini, slim.ollama].map((create) => create(options)),
      slim.bedrock({ ...options, region: 'r' }),
    ];
    const calls = providers.map((provider) => provider.complete({ model: 'm', messages: [] }));
    console.log(JSON.stringify(await Promise.all(calls.map((call) => call.catch((error) => error.status ?? error.message)))));`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }));
}

test('core.wasm speaks Chat Completions, and names full.wasm for the other formats', () => {
  expect(errorsOn('core')).toEqual([418, 418, ...Array(5).fill(expect.stringContaining('full.wasm'))]);
});

test('full.wasm speaks them all', () => {
  expect(errorsOn('full')).toEqual(Array(7).fill(418));
});
