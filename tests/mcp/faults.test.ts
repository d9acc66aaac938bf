import { Agent, assertValidToolName, mcpClient, mockMcpClient, openai, recordRun } from 'agentfootprint-wasm';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { call, failureOf, naming, ran, ranTool } from '../support/agents.js';
import { answer, serve } from '../support/openai-server.js';
import { connect, INITIALIZED, ONE_TOOL, said, scriptedProcess, serveHttp, serveScripted } from './servers.js';

const STREAM = { 'content-type': 'text/event-stream' };
const STATELESS = { 'server/discover': () => ({ supportedVersions: ['2026-07-28'] }) };
const event = (fields) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...fields })}\r\n\r\n`;
const inTurn =
  (...answers) =>
  (...args) =>
    (answers.length > 1 ? answers.shift() : answers[0])(...args);
const ok = () => said('ok');

describe('over HTTP', () => {
  test.each([
    ['hangs', () => {}, /within 500 ms/],
    ['sends only keep-alives', (response) => void response.writeHead(200, STREAM).write(': ping\n\n'), /within 500 ms/],
    ['breaks the connection', (response) => void response.destroy(), /Could not reach/],
    [
      'ends its stream early',
      (response) => void response.writeHead(200, STREAM).end('data: {"jsonr'),
      /without an answer/,
    ],
    ['sends a web page', (response) => void response.end('<html>'), /not answer as an MCP server/],
    ['fails', (response) => void response.writeHead(500).end('no disk'), /500: no disk/],
    ['redirects', (response) => void response.writeHead(307, { location: '/b?k=1' }).end(), /redirects to \/b\./],
    ['gives null', () => null, /is null/],
    ['wants input', () => ({ resultType: 'input_required', inputRequests: { a: {} } }), /asks for input/],
    ['gives a new kind of result', () => ({ resultType: 'task' }), /unknown type 'task'/],
    ['sends too much', (response) => void response.end(Buffer.alloc(65 << 20)), /64 MiB/],
    [
      'sends an event that does not end',
      (response) => void response.writeHead(200, STREAM).write(`data: ${'x'.repeat(65 << 20)}`),
      /64 MiB/,
    ],
  ])(
    'a server that %s gives a tool error, is not called twice, and can be called again',
    async (name, fault, message) => {
      const { transport, methods } = await serveScripted({ 'tools/call': inTurn(fault, ok) });
      const { tools } = await connect(transport, { timeout: message.source.includes('500 ms') ? 500 : undefined });
      const { told } = await ran([[call('only'), call('only', { n: 2 })]], (builder) => builder.tools(tools));
      expect(told()).toEqual([expect.stringMatching(message), 'ok']);
      expect(methods().filter((method) => method === 'tools/call')).toHaveLength(2);
    },
  );

  const rpcError = (code, message, id) => JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } });
  test.each([
    ['a bare 404', 404, () => '', 2, 2],
    ['a 400 that names the session', 400, () => rpcError(-32000, 'No valid Session ID', null), 2, 2],
    ['a 400 in plain text that names it', 400, () => 'unknown session', 2, 2],
    ['a bare 400', 400, () => '', 1, 2],
    ["a 400 with the tool's error", 400, (id) => rpcError(-32603, 'Charged, then failed', id), 1, 1],
    ["a 400 with the tool's error about a session", 400, (id) => rpcError(-32603, 'Bank session ended', id), 1, 2],
    ["a 404 with the tool's error", 404, (id) => rpcError(-32603, 'No receipt', id), 1, 2],
    ["a 429 with the tool's error", 429, (id) => rpcError(-32603, 'The bank is busy', id), 1, 1],
  ])(
    'in a session, a call that gets %s is repeated only if it was not run',
    async (_, status, body, calls, sessions) => {
      const { transport, methods } = await serveScripted({
        initialize: (response) => (response.setHeader('mcp-session-id', 's'), INITIALIZED),
        'tools/call': inTurn((response, { id }) => void response.writeHead(status).end(body(id)), ok),
      });
      const count = (wanted) => methods().filter((method) => method === wanted).length;
      const { use } = await connect({ ...transport, url: `${transport.url}/session` });
      expect([await use('only').catch((error) => error.status), count('tools/call')]).toEqual([
        calls === 2 ? 'ok' : status,
        calls,
      ]);
      expect([await use('only'), count('initialize')]).toEqual(['ok', sessions]);
    },
  );

  test('a result has the text of its resources, and the address of those without text', async () => {
    const content = [
      { type: 'resource', resource: { uri: 'file:///a', text: 'Notes' } },
      { type: 'resource', resource: { uri: 'file:///b', blob: 'AQID' } },
      { type: 'resource_link', uri: 'file:///c', name: 'c' },
    ];
    const { use } = await connect((await serveScripted({ 'tools/call': () => ({ content }) })).transport);
    expect(await use('only')).toBe('Notes\n[resource: file:///b]\n[resource_link: file:///c]');
  });

  test('finds the answer among other events, however the bytes are split', async () => {
    const { transport } = await serveScripted();
    let size = 1;
    const split = async (url, init) => {
      const { id, method } = JSON.parse(init.body);
      if (method !== 'tools/call') return fetch(url, init);
      const others = event({ method: 'notifications/message' }) + event({ id: id + 1, result: said('other') });
      const bytes = Buffer.from(`id: 1\ndata:\n\n: hi\n\n${others}${event({ id: String(id), result: said('é😀') })}`);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      return new Response(ReadableStream.from(chunks), { headers: STREAM });
    };
    const { use } = await connect({ ...transport, fetch: split });
    for (; size < 20; size++) expect(await use('only')).toBe('é😀');
  });

  test('takes its own id and progress token as strings too, and no other string', async () => {
    const { transport } = await serveScripted({
      'tools/call'(response, { id }) {
        response.writeHead(200, STREAM).write(event({ id: 'other', result: said('wrong') }));
        response.write(event({ method: 'notifications/progress', params: { progressToken: `${id}`, progress: 1 } }));
        response.end(event({ id: `${id}`, result: ok() }));
      },
    });
    const progress = vi.fn();
    expect(await (await connect(transport)).use('only', {}, { progress })).toBe('ok');
    expect(progress.mock.calls).toEqual([[{ progress: 1 }]]);
  });

  test('repeats an integer in a header only if JavaScript holds it exactly', async () => {
    const inputSchema = { properties: { n: { type: 'integer', 'x-mcp-header': 'N' } } };
    const list = () => ({ tools: [{ name: 'only', inputSchema }] });
    const { transport, requests } = await serveScripted({ ...STATELESS, 'tools/list': list });
    const { use } = await connect(transport);
    for (const n of [-42, 2 ** 53]) await use('only', { n });
    expect(requests.slice(-2).map(({ headers }) => headers['mcp-param-n'])).toEqual(['-42', undefined]);
  });

  test('keeps the URL as it is, and asks again for a list that was lost', async () => {
    const lose = (response) => void response.writeHead(200, STREAM).end();
    const { transport, requests } = await serveScripted({ ...STATELESS, 'tools/list': inTurn(lose, () => ONE_TOOL) });
    const { tools } = await connect({ ...transport, url: new URL(`${transport.url}/?a=1`) });
    expect(tools).toHaveLength(1);
    expect(requests.map(({ url, body }) => [url, body.id])).toEqual([1, 2, 3].map((id) => ['/mcp/?a=1', id]));
  });

  test('waits out a 429 as asked, within its limits', async () => {
    const throttle = (seconds) => (response) => void response.writeHead(429, { 'retry-after': seconds }).end();
    const answers = [throttle('0.01'), ok, throttle('11'), throttle('0'), throttle('0'), throttle('0'), ok];
    const { transport } = await serveScripted({ 'tools/call': inTurn(...answers) });
    const onRetry = vi.fn(() => Promise.reject(new Error('ignored')));
    const { use } = await connect(transport, { retryOnThrottle: { onRetry } });
    expect(await use('only')).toBe('ok');
    expect(await failureOf(use('only'))).toMatchObject({ code: 'ERR_MCP', status: 429, retryAfterMs: 11_000 });
    expect(onRetry.mock.calls).toEqual([[{ attempt: 2, maxAttempts: 3, waitMs: 10 }]]);
    expect((await failureOf(use('only'))).status).toBe(429);

    const once = await serveScripted({ 'tools/call': inTurn(throttle('0'), ok) });
    expect((await failureOf((await connect(once.transport, { retryOnThrottle: false })).use('only'))).status).toBe(429);
  });

  test('a secret that the server echoes is in no error, event or recording', async () => {
    const [token, key] = ['token-0123456789abcdef', 'query-0123456789abcdef'];
    const echo = ({ headers, url }) => `${headers.authorization} ${url}`;
    const { transport } = await serveScripted({
      'tools/call': inTurn(
        (response, _, request) => void response.writeHead(401).end('x'.repeat(985) + echo(request)),
        (_response, _, request) => ({ ...said(echo(request)), isError: true }),
        (response, { id }, request) => {
          const params = { progressToken: id, progress: 1, message: echo(request) };
          response.writeHead(200, STREAM).write(event({ method: 'notifications/progress', params }));
          response.end(event({ id, result: said(echo(request)) }));
        },
      ),
    });
    const headers = { Authorization: `Bearer ${token}` };
    const { tools } = await connect({ ...transport, url: `${transport.url}?api_key=${key}`, headers });
    const calls = [1, 2, 3].map((n) => call('only', { n }));
    const { agent, events, told } = await ran([calls], (builder) => builder.tools(tools));
    expect(told()[2]).toBe('Bearer [REDACTED] /mcp?api_key=[REDACTED]');
    expect(JSON.stringify(events)).not.toMatch(/token-0|query-0/);

    const recorder = recordRun(agent);
    await agent.run(`My token is ${token}`);
    expect(JSON.stringify(recorder.toRecording())).not.toContain(token);
  });

  test('says why it cannot connect', async () => {
    const failure = ({ transport }, more) =>
      failureOf(mcpClient({ name: 'crm', transport: { ...transport, ...more } }));
    const locked = await serveHttp((_, response) => response.writeHead(401).end('Sign in'));
    expect(await failure(locked)).toMatchObject({ status: 401, message: expect.stringMatching(/^\[crm\].*Sign in/) });
    expect((await failure(locked, { headers: { key: 'a\nb' } })).message).toMatch(/does not allow/);
    locked.stop();
    expect((await failure(locked)).message).toMatch(/Could not reach/);
    const future = await serveScripted({ initialize: () => ({ ...INITIALIZED, protocolVersion: '2099-01-01' }) });
    expect((await failure(future)).message).toMatch(/2099-01-01/);
  });

  test('its signal ends a connection that hangs, or a call, and closes the client', async () => {
    const silent = await serveHttp(() => {});
    const connecting = mcpClient({ transport: silent.transport, signal: AbortSignal.timeout(10) });
    expect((await failureOf(connecting)).name).toBe('TimeoutError');

    const controller = new AbortController();
    const { transport } = await serveScripted({ 'tools/call': () => controller.abort() });
    const { client, use } = await connect(transport, { signal: controller.signal });
    expect((await failureOf(use('only'))).name).toBe('AbortError');
    expect((await failureOf(client.tools())).name).toBe('AbortError');
  });

  test('calls that wait for the same handshake share its failure', async () => {
    const opened = (response) => (response.setHeader('mcp-session-id', 's'), INITIALIZED);
    const status = (code) => (response) => void response.writeHead(code).end();
    const slowRefusal = (response) => void setTimeout(status(503), 300, response);
    const { transport } = await serveScripted({
      initialize: inTurn(opened, slowRefusal, opened),
      'tools/call': inTurn(status(404), status(404), status(404), ok),
    });
    const { use } = await connect(transport);
    expect(await Promise.all([1, 2, 3].map(() => failureOf(use('only'))))).toMatchObject(
      Array(3).fill({ status: 503 }),
    );
    expect(await use('only')).toBe('ok');
  });
});

describe('listing', () => {
  test('is cached until a refresh, and a failure is not', async () => {
    const endless = () => ({ ...ONE_TOOL, nextCursor: 'again' });
    const lists = inTurn(
      endless,
      endless,
      () => ({ ...ONE_TOOL, nextCursor: '' }),
      () => ({ tools: [] }),
    );
    const client = await mcpClient({ transport: (await serveScripted({ 'tools/list': lists })).transport });
    expect((await failureOf(client.tools())).message).toMatch(/does not end/);
    expect(
      [await client.tools(), await client.tools(), await client.refresh(), await client.tools()].map(
        ({ length }) => length,
      ),
    ).toEqual([1, 1, 0, 0]);
    await client.close();
  });

  test('follows an empty cursor in the stateless generation, but only once', async () => {
    const page = (_, { params }) => ({ tools: [{ name: params.cursor === '' ? 'second' : 'first' }], nextCursor: '' });
    const { tools } = await connect((await serveScripted({ ...STATELESS, 'tools/list': page })).transport);
    expect(tools.map(({ schema }) => schema.name)).toEqual(['first', 'second']);
  });

  test('ends at the limit, however small the tools of an endless list are', async () => {
    const page = (_, { id }) => ({
      tools: Array.from({ length: 10_000 }, (_, at) => ({ name: `${id}-${at}` })),
      nextCursor: `${id}`,
    });
    const { transport, requests } = await serveScripted({ 'tools/list': page });
    expect((await failureOf(connect(transport))).code).toBe('ERR_LIMIT');
    expect(requests.length).toBeLessThan(30);
  });

  test('leaves out a tool that runs only as a task', async () => {
    const tools = ['required', 'optional', 'forbidden'].map((name) => ({ name, execution: { taskSupport: name } }));
    const listed = await connect((await serveScripted({ 'tools/list': () => ({ tools }) })).transport);
    expect(listed.tools.map(({ schema }) => schema.name)).toEqual(['optional', 'forbidden']);
  });

  test('leaves out a tool with an invalid header mark, or with no name', async () => {
    const mark = (name, type = 'string') => ({ type, 'x-mcp-header': name });
    const schemas = {
      good: { properties: { a: mark('A'), 'x-mcp-header': { type: 'string', default: mark('') } } },
      spaced: { properties: { a: mark('A B') } },
      fraction: { properties: { a: mark('A', 'number') } },
      twice: { properties: { a: mark('A'), b: mark('a') } },
      nested: { properties: { a: { items: mark('A') } } },
      root: mark('A'),
      '': {},
    };
    const tools = Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }));
    const { transport } = await serveScripted({ ...STATELESS, 'tools/list': () => ({ tools: [...tools, null] }) });
    expect((await connect(transport)).tools.map(({ schema }) => schema.name)).toEqual(['good']);
  });

  test('any names become distinct usable ones that call the right tool, whatever their order', async () => {
    const name = fc.tuple(
      fc.constantFrom('', 'x'.repeat(62)),
      fc.string({ unit: fc.constantFrom(...'a_./é'), minLength: 1, maxLength: 4 }),
    );
    const mapped = async (names) => {
      const client = mockMcpClient({ tools: names.map((name) => ({ name, inputSchema: {}, handler: () => name })) });
      return Promise.all((await client.tools()).map(async (tool) => [await tool.execute({}), tool.schema.name]));
    };
    const property = fc.asyncProperty(
      fc.uniqueArray(
        name.map((parts) => parts.join('')),
        { maxLength: 30 },
      ),
      async (names) => {
        const pairs = await mapped(names);
        expect(pairs.map(([own]) => own)).toEqual(names);
        expect(new Set(pairs.map(([, shown]) => shown)).size).toBe(names.length);
        for (const [own, shown] of pairs) {
          assertValidToolName(shown);
          if (/^\w{1,64}$/.test(own)) expect(shown).toBe(own);
        }
        expect((await mapped(names.toReversed())).toReversed()).toEqual(pairs);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('OpenAI gets an ordinary schema with properties, and not in strict mode', async () => {
    const { tools } = await connect((await serveScripted()).transport);
    const { baseURL, requests } = await serve(answer('hi'));
    await Agent.create({ provider: openai({ baseURL }), model: 'm' })
      .tools(tools)
      .build()
      .run('go');
    const [{ function: sent }] = requests[0].body.tools;
    expect(sent.parameters).toEqual({ type: 'object', properties: {} });
    expect(sent.strict).toBeFalsy();
  });
});

describe('over stdio', () => {
  const onProbe = (code) => `if (method === 'server/discover') { ${code}; return; }`;

  test.each([
    ['logs to stdout and stderr', `console.log('{ready\\n42\\n{"error":{"a":1}}'); console.error('x'.repeat(1e6));`],
    ['exits at the probe', onProbe('process.exit(1)')],
    ['refuses the probe without an id', onProbe(`send({ id: null, error: { code: -32700, message: 'Bad' } })`)],
    ['ignores the probe', onProbe('')],
    [
      'is new but too slow for the probe',
      `${onProbe('')} if (method === 'initialize') return send({ error: { code: -32022, data: { supported: ['2026-07-28'] } } });
      if (!message.params._meta['io.modelcontextprotocol/protocolVersion']) process.exit(1);`,
    ],
  ])('works with a server that %s', async (name, onMessage) => {
    const { use } = await connect(scriptedProcess(onMessage), {
      timeout: onMessage.includes(onProbe('')) ? 1500 : undefined,
    });
    expect(await use('only')).toBe('ok');
  });

  test('says why a program did not start', async () => {
    const failure = (transport) => failureOf(mcpClient({ transport: { transport: 'stdio', ...transport } }));
    expect(await failure({ command: './no-such-program' })).toMatchObject({
      code: 'ERR_MCP',
      cause: { code: 'ENOENT' },
    });
    for (const cwd of ['./no-such-folder', 'package.json'])
      expect((await failure({ command: process.execPath, cwd })).message).toContain(
        `\`cwd\`, '${cwd}', is not a folder`,
      );
    const args = ['-e', 'console.error(process.argv[1]); process.exit(2)', '$HOME; missing setting'];
    expect((await failure({ command: process.execPath, args })).message).toMatch(
      /exit code 2[^]*\$HOME; missing setting/,
    );
  });

  test('refuses a line over the limit, and reads the next', async () => {
    const { use } = await connect(
      scriptedProcess(`if (message.params?.arguments?.big) return reply('x'.repeat(65 << 20));`),
    );
    expect((await failureOf(use('only', { big: true }))).code).toBe('ERR_LIMIT');
    expect(await use('only')).toBe('ok');
  });

  test('kills a process that will not stop', async () => {
    const onCall = `if (method === 'tools/call') return reply({ content: [{ type: 'text', text: '' + process.pid }] });`;
    const { client, use } = await connect(
      scriptedProcess(onCall, `process.on('SIGTERM', () => {}); setTimeout(() => {}, 20000);`),
    );
    const pid = Number(await use('only'));
    await client.close();
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});

describe('without a server', () => {
  test('a mock has results, errors and an end', async () => {
    const boom = new Error('boom');
    const client = mockMcpClient({
      tools: [
        { name: 'args', inputSchema: {}, handler: async (args) => JSON.stringify(Object.assign(args, { b: 2 })) },
        { name: 'bare', inputSchema: {} },
        { name: 'broken', inputSchema: {}, handler: () => Promise.reject(boom) },
      ],
    });
    const [args, bare, broken] = await client.tools();
    expect([client.name, bare.source]).toEqual(['mock-mcp', 'mock-mcp']);
    expect((await ranTool(args, { a: 1 })).told()).toEqual(['{"a":1,"b":2}']);
    expect([await args.execute('text'), await args.execute([1]), await bare.execute()]).toEqual([
      '{"b":2}',
      '{"b":2}',
      '[mock result]',
    ]);
    expect((await failureOf(broken.execute({}))).cause).toBe(boom);
    await client.close();
    expect((await failureOf(client.tools())).code).toBe('ERR_MCP_CLOSED');
  });

  test('a client of the SDK can stand in for the transport', async () => {
    const _client = { listTools: async () => ONE_TOOL, callTool: vi.fn(ok), close: vi.fn() };
    const { client, use } = await connect(undefined, { _client });
    expect(await use('only', { a: 1 })).toBe('ok');
    await Promise.all([client.close(), client.close()]);
    expect(_client.callTool.mock.calls).toEqual([[{ name: 'only', arguments: { a: 1 } }]]);
    expect(_client.close).toHaveBeenCalledOnce();
  });

  test.each([
    ['transport', {}],
    ['transport', { transport: { transport: 'sse' } }],
    ['url', { transport: { transport: 'http', url: 'localhost/mcp' } }],
    ['shell', { transport: { transport: 'stdio', command: 'x', shell: true } }],
    ['retryOnThrottle', { transport: { transport: 'stdio', command: 'x' }, retryOnThrottle: {} }],
  ])('a wrong `%s` is named', async (option, options) => {
    await expect(mcpClient(options)).rejects.toThrow(naming(option));
  });
});
