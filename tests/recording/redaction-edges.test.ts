import { Agent, defineTool, mock, openai, recordRun } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';

const KEY = 'sk-edge-0123456789abcdefghij';

/** The recording's JSON, for a run whose one tool does `execute`. */
async function recordedTool(execute, redact = undefined) {
  const provider = mock({ chunkDelayMs: 0, replies: [{ toolCalls: [{ id: 'c', name: 't', args: {} }] }, 'done'] });
  const tool = defineTool({ name: 't', description: 'A tool.', execute });
  const agent = Agent.create({ provider, model: 'm' }).tool(tool).build();
  const recorder = recordRun(agent, { redact });
  await agent.run('go');
  return JSON.stringify(recorder.toRecording());
}

/** The error's message and the recording's JSON, for a server that refuses with `message`. */
async function refused(options, message, redact = undefined) {
  const fetch = async () => Response.json({ error: { message } }, { status: 401 });
  const agent = Agent.create({
    provider: openai({ baseURL: 'http://127.0.0.1/v1', fetch, ...options }),
    model: 'm',
  }).build();
  const recorder = recordRun(agent, { redact });
  const error = await agent.run('go').catch((thrown) => thrown);
  return [error.message, JSON.stringify(recorder.toRecording())];
}

test('masking one value leaves the JSON as it was written, so that other patterns still match', async () => {
  const result = '{"email": "a@b.co", "password": "hunter2", "id": 12345678901234567891}';
  const json = await recordedTool(() => result, [/"password": "[^"]*"/, /\w+@\w+\.\w+/]);
  expect(json).not.toMatch(/hunter2|a@b\.co/);
  expect(json).toContain('12345678901234567891');
});

test.each([
  ['JSON Lines', `{"a":1}\n${JSON.stringify({ log: 'line\nsk-live-abcdef123456' })}`],
  ['prose', `HTTP 500: ${JSON.stringify({ log: 'line\nsk-live-abcdef123456' })}`],
  ['JSON in JSON', JSON.stringify({ body: JSON.stringify({ log: 'line\nsk-live-abcdef123456' }) })],
])('a secret behind an escape in %s is masked', async (_, result) => {
  expect(await recordedTool(() => result, [/\bsk-live-\w+/])).not.toContain('abcdef123456');
});

test('JSON strings nested without end do not exhaust the stack', async () => {
  let text = 'inmost';
  for (let layer = 0; layer < 70; layer++) {
    text = `${'['.repeat(120)}"${text.replaceAll('\\', '\\u005c').replaceAll('"', '\\u0022')}"${']'.repeat(120)}`;
  }
  expect(await recordedTool(() => text, [/secret/])).toContain('inmost');
});

test("the key of an agent that a tool runs is masked in the outer agent's recording", async () => {
  const fetch = async () =>
    Response.json({ choices: [{ message: { content: `It is ${KEY}` }, finish_reason: 'stop' }] });
  const inner = Agent.create({ provider: openai({ apiKey: () => KEY, fetch }), model: 'm' }).build();
  const json = await recordedTool(() => inner.run('key?'));
  expect([json.includes(KEY), json.includes('It is [REDACTED]')]).toEqual([false, true]);
});

test.each([
  ['a cookie', { headers: { cookie: 'session=AAAABBBBCCCCDDDD; theme=dark' } }, 'AAAABBBBCCCCDDDD'],
  ['a query parameter, decoded', { baseURL: 'http://127.0.0.1/v1?key=abc%2Bdef%2Fghijklmn%3D' }, 'abc+def/ghijklmn='],
])('%s that the server echoes is in neither the error nor the recording', async (_, options, secret) => {
  const told = await refused(options, `Bad credential ${secret}`);
  expect(told.map((text) => [text.includes(secret), text.includes('Bad credential')])).toEqual([
    [false, true],
    [false, true],
  ]);
});

test("a server's message that is cut inside a secret does not show its start", async () => {
  const secret = 'CUSTOMER-SECRET-0123456789-ABCDEFGHIJ';
  const [, json] = await refused({}, 'x'.repeat(980) + secret, [secret]);
  expect(json).not.toContain('CUSTOMER-');
});

test('the tokens between two secrets stay apart', async () => {
  const agent = Agent.create({
    provider: mock({ reply: 'a SECRET b c SECRET d', chunkDelayMs: 0 }),
    model: 'm',
  }).build();
  const recorder = recordRun(agent, { redact: ['SECRET'] });
  await agent.run('go');
  const tokens = recorder.toRecording().events.filter(({ type }) => type === 'agentfootprint.stream.token');
  expect(tokens.map(({ payload }) => payload.content)).toEqual(['a ', '[REDACTED] ', 'b ', 'c ', '[REDACTED] ', 'd']);
});
