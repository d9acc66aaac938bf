import { readFileSync } from 'node:fs';
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { assertValidToolName } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { call, failureOf, ran, setUp } from '../support/agents.js';
import { TOOL_COUNT } from './sdk-server.js';
import { connect, newHandler, oldHandler, said, sdkProcess, serveHttp } from './servers.js';

const SERVERS = {
  'HTTP with sessions': async () => (await serveHttp(await oldHandler())).transport,
  'stateless HTTP': async () => (await serveHttp(await newHandler())).transport,
  'stdio with a handshake': () => sdkProcess('old'),
  'stateless stdio': () => sdkProcess('new'),
};

describe.each(Object.entries(SERVERS))('%s', (_, transportOf) => {
  test('lists every page under usable names, and calls each tool by its own', async () => {
    const { tools, use } = await connect(await transportOf(), { name: 'kit' });
    const names = tools.map(({ schema }) => schema.name);
    expect(new Set(names).size).toBe(TOOL_COUNT);
    names.forEach(assertValidToolName);
    expect(tools[0]).toMatchObject({ source: 'kit', schema: { name: 'add', description: 'About add' } });
    expect(await Promise.all(names.slice(2, 5).map((name) => use(name)))).toEqual(['dotted', 'plain', 'long']);
    expect(names[3]).toBe('files_read');

    expect(await use('blocks')).toBe('a\n[image]\nb');
    expect(await use('structured')).toBe('{"celsius":21}');
    const text = 'é漢😀\n\r\u2028"'.repeat(30_000);
    expect(await use('echo', { text })).toBe(text);
    const many = Array.from({ length: 30 }, (_, a) => a);
    expect(await Promise.all(many.map((a) => use('add', { a, b: 0 })))).toEqual(many.map(String));
  });

  test('gives an agent results, errors and progress', async () => {
    const { tools } = await connect(await transportOf());
    const calls = [
      call('add', { a: 2, b: 3 }),
      call('fail', { text: 'no such city' }),
      call('crash'),
      call('steps', { count: 2, everyMs: 1 }),
    ];
    const { told, payloads } = await ran([calls], (builder) => builder.tools(tools));
    expect(told()).toEqual(['5', expect.stringContaining('no such city'), expect.stringContaining('broke'), 'stepped']);
    expect(payloads('stream.tool_end').map(({ error }) => error)).toEqual([undefined, true, true, undefined]);
    expect(payloads('stream.tool_progress').map(({ payload }) => payload)).toEqual([
      { progress: 1, total: 2 },
      { progress: 2, total: 2 },
    ]);
  });

  test('cancels a call when the run is aborted, and ends one in flight on close', async () => {
    const { client, tools, use } = await connect(await transportOf());
    const seen = async () => JSON.parse(await use('seen'));
    const handle = setUp([[call('hang')]], (builder) => builder.tools(tools)).agent.start('go');
    await expect.poll(seen).toEqual({ hanging: 1, cancelled: 0 });
    handle.abort();
    expect((await failureOf(handle.result)).name).toBe('AbortError');
    await expect.poll(seen).toEqual({ hanging: 1, cancelled: 1 });

    const hanging = failureOf(use('hang'));
    await client.close();
    const failures = await Promise.all([hanging, ...[client.tools(), client.refresh(), use('add')].map(failureOf)]);
    expect(failures.map(({ code }) => code)).toEqual(Array(4).fill('ERR_MCP_CLOSED'));
    await client.close();
  });
});

describe('with sessions', () => {
  test('shakes hands, names the session and the version, and ends the session', async () => {
    const sessions = new Map();
    const { transport, requests, methods } = await serveHttp(await oldHandler({ sessions, enableJsonResponse: true }));
    const { client, use } = await connect(transport);
    expect(await use('add', { a: 1, b: 1 })).toBe('2');
    const [id] = sessions.keys();
    await client.close();

    expect([...new Set(methods())]).toEqual([
      'server/discover',
      'initialize',
      'notifications/initialized',
      'tools/list',
      'tools/call',
      'DELETE',
    ]);
    const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(requests[1].body.params.clientInfo).toEqual({ name, version });
    for (const { headers } of requests.slice(2))
      expect(headers).toMatchObject({ 'mcp-session-id': id, 'mcp-protocol-version': '2025-11-25' });
    expect(sessions.size).toBe(0);
  });

  test('opens one new session for all the calls that find theirs gone', async () => {
    const sessions = new Map();
    const { use } = await connect((await serveHttp(await oldHandler({ sessions }))).transport);
    sessions.clear();
    expect(await Promise.all([1, 2, 3].map((a) => use('add', { a, b: 0 })))).toEqual(['1', '2', '3']);
    expect(sessions.size).toBe(1);
  });

  test('resumes a stream that the server closes, without calling again', async () => {
    const { transport, methods } = await serveHttp(await oldHandler({ resumes: true }));
    expect(await (await connect(transport)).use('poll')).toBe('resumed');
    expect(methods().slice(-2)).toEqual(['tools/call', 'GET']);
  });

  test.each(['HTTP with sessions', 'stdio with a handshake'])('answers a ping over %s', async (server) => {
    expect(await (await connect(await SERVERS[server]())).use('ping')).toBe('{}');
  });

  test('times a call out and cancels it, but not one that reports progress', async () => {
    const { use } = await connect(await SERVERS['HTTP with sessions'](), { timeout: 1000 });
    const [timedOut, stepped] = await Promise.all([failureOf(use('hang')), use('steps', { count: 15, everyMs: 100 })]);
    expect([timedOut.code, stepped]).toEqual(['ERR_MCP_TIMEOUT', 'stepped']);
    await expect.poll(async () => JSON.parse(await use('seen')).cancelled).toBe(1);
  });
});

describe('stateless', () => {
  test('has no handshake, and repeats a call with the state that the server gave', async () => {
    const { transport, methods } = await serveHttp(await newHandler());
    const { client, use } = await connect(transport);
    expect(await use('rounds')).toBe('second round');
    await client.close();
    expect([...new Set(methods())]).toEqual(['server/discover', 'tools/list', 'tools/call']);
  });

  test('repeats marked arguments as headers that the server accepts', async () => {
    const marked = (type, name) => ({ type, 'x-mcp-header': name });
    const page = { type: 'object', properties: { size: marked('integer', 'Size'), all: marked('boolean', 'All') } };
    const inputSchema = fromJsonSchema({ type: 'object', properties: { region: marked('string', 'Region'), page } });
    const makeServer = () => {
      const server = new McpServer({ name: 's', version: '1' });
      server.registerTool('query', { inputSchema }, (args) => said(JSON.stringify(args)));
      return server;
    };
    const { transport, requests } = await serveHttp(await newHandler(makeServer));
    const { use } = await connect(transport);
    for (const region of ['', ' a', 'Zürich 漢', 'a\r\nx-other: 1', '=?base64?QQ==?=', undefined, 'eu west']) {
      const args = { region, page: { size: 20, all: false } };
      expect(JSON.parse(await use('query', args))).toEqual(args);
    }
    expect(requests.at(-1).headers).toMatchObject({
      'mcp-name': 'query',
      'mcp-param-region': 'eu west',
      'mcp-param-size': '20',
      'mcp-param-all': 'false',
    });
  });
});

test('a process gets only the variables it needs, and one that dies is a tool error and is started again', async () => {
  const token = 'token-0123456789abcdef';
  process.env.NOT_FOR_THE_SERVER = 'private';
  const { client, tools, use } = await connect(sdkProcess('new', { env: { API_TOKEN: token, MODE: 'test' } }));
  const variables = ['NOT_FOR_THE_SERVER', 'MODE', 'PATH', 'API_TOKEN'].map((name) => use('env', { name }));
  expect(await Promise.all(variables)).toEqual(['undefined', 'test', process.env.PATH, '[REDACTED]']);

  const first = await use('pid');
  const { told } = await ran([[call('die'), call('pid')]], (builder) => builder.tools(tools));
  const [death, second] = told();
  expect(death).toMatch(/exit code 3[^]*out of luck \[REDACTED\]/);
  expect(second).toMatch(/^\d+$/);
  expect(second).not.toBe(first);
  await client.close();
  expect(() => process.kill(Number(second), 0)).toThrow('ESRCH');
});
