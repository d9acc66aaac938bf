import { Agent, defineTool, mock, openai, recordRun } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';
import { z } from 'zod';

const agentOn = (provider = mock({ reply: 'done', chunkDelayMs: 0 })) => Agent.create({ provider, model: 'm' }).build();

test('a recorder may ask for the snapshot while it gives its row', async () => {
  const agent = agentOn();
  agent.attach({ id: 'own', toSnapshot: () => ({ name: 'Own', data: agent.getLastSnapshot().commitLog.length }) });
  await agent.run('go');
  expect(agent.getLastSnapshot().recorders).toEqual([{ id: 'own', name: 'Own', data: agent.getCommitCount() }]);
});

test('a recording cannot be wiped through its boundaries, and discard() empties it', async () => {
  const agent = agentOn();
  const recorder = recordRun(agent);
  await agent.run('go');
  expect(() => recorder.boundary.clear()).toThrow(/discard/);
  expect(recorder.eventCount).toBeGreaterThan(0);
  recorder.discard();
  await agent.run('again');
  expect(recorder.toRecording()).toMatchObject({ events: [], snapshot: undefined });
});

test.each([
  ['headers that are not strings', { status: 429, headers: new Map([['retry-after', 1]]), body: null }],
  [
    'a reader that gives nothing',
    { status: 200, headers: new Headers(), body: { getReader: () => ({ read: async () => {} }) } },
  ],
  ['no body', { ok: true, status: 200, json: async () => ({}) }],
])('a fetch whose response has %s fails its own run alone', async (_, response) => {
  const provider = openai({ baseURL: 'http://127.0.0.1/v1', maxRetries: 0, fetch: async () => response });
  const [error, answer] = await Promise.all([
    agentOn(provider)
      .run('go')
      .catch((thrown) => thrown),
    agentOn().run('go'),
  ]);
  expect([error.name, answer]).toEqual(['OpenAIProviderError', 'done']);
});

test('a bare object of schemas is refused, since it would check nothing', () => {
  const options = { name: 't', description: 'A tool.', inputSchema: { id: z.string() }, execute: () => '' };
  expect(() => defineTool(options)).toThrow(/z\.object/);
});
