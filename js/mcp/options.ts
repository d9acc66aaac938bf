// What `mcpClient` takes.

import * as is from '../check.js';
import { HTTP_RULES } from '../providers/http.js';

/** A server that runs as a child process. It needs Node. */
export interface McpStdioTransport {
  /** Tells it from an HTTP transport. */
  readonly transport: 'stdio';
  /** A program, which is run without a shell. */
  readonly command: string;
  /** The program's arguments. */
  readonly args?: readonly string[];
  /** Added to the few variables that the process inherits, such as `PATH` and `HOME`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** The folder that it runs in. That of this process by default. */
  readonly cwd?: string;
}

/** A server that speaks Streamable HTTP. */
export interface McpHttpTransport {
  /** Tells it from a stdio transport. */
  readonly transport: 'http';
  /** In a browser it may be a path. */
  readonly url: string | URL;
  /** Sent with each request. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Used instead of the global `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** How a server is reached. */
export type McpTransport = McpStdioTransport | McpHttpTransport;

/** What to do when a server answers 429. */
export interface McpThrottleOptions {
  /** The first attempt included. 3 by default. */
  readonly maxAttempts?: number;
  /** The most to wait for one request, in all. 10,000 by default. */
  readonly maxWaitMs?: number;
  /** Called before each wait, with the attempt that will follow it. What it throws is ignored. */
  readonly onRetry?: (retry: {
    readonly attempt: number;
    readonly maxAttempts: number;
    readonly waitMs: number;
  }) => unknown;
}

/** A connected client of the official SDK, or a test double of that shape. */
export interface McpSdkClient {
  /** Gives a page of the server's tools. */
  listTools(params?: { cursor?: string }): unknown;
  /** Calls one of them. */
  callTool(params: { name: string; arguments?: Record<string, unknown> }): unknown;
  /** Ends the connection. */
  close(): unknown;
}

/** What `mcpClient` takes. */
export interface McpClientOptions {
  /** Names the server in errors, and is each tool's `source`. `mcp` by default. */
  readonly name?: string;
  /** Needed unless there is a `_client`. */
  readonly transport?: McpTransport;
  /** Who the server is told is asking. */
  readonly clientInfo?: { readonly name: string; readonly version: string };
  /** Aborting it ends what is in flight, and closes the client. */
  readonly signal?: AbortSignal;
  /** How long a request may go without an answer or a report of progress, in ms. 60,000 by default. */
  readonly timeout?: number;
  /** For HTTP only. On by default. */
  readonly retryOnThrottle?: boolean | McpThrottleOptions;
  /** Used in place of the transport. */
  readonly _client?: McpSdkClient;
}

export function checkMcpOptions(options: McpClientOptions): void {
  const where = 'mcpClient()';
  const isSdkClient = (value: unknown): boolean =>
    ['listTools', 'callTool', 'close'].every((key) => is.has(value, key));
  const rules: is.Rules<McpClientOptions> = {
    name: is.text,
    transport: is.object,
    clientInfo: is.object,
    signal: is.abortSignal,
    timeout: is.positive,
    retryOnThrottle: is.either(is.boolean, is.object),
    _client: [isSdkClient, 'an object with listTools(), callTool() and close()'],
  };
  is.checkOptions(where, options, rules, options?._client === undefined ? 'transport' : '_client');
  const { transport, clientInfo, retryOnThrottle } = options;
  if (clientInfo)
    is.checkOptions(`${where}'s clientInfo`, clientInfo, { name: is.text, version: is.text }, 'name', 'version');
  if (typeof retryOnThrottle === 'object') {
    const wait = is.either(is.positive, [(value) => value === 0, '0']);
    const throttleRules = { maxAttempts: is.positiveInteger, maxWaitMs: wait, onRetry: is.func };
    is.checkOptions(`${where}'s retryOnThrottle`, retryOnThrottle, throttleRules);
  }
  if (retryOnThrottle && transport?.transport !== 'http')
    throw is.unsupported(`${where} without HTTP`, 'retryOnThrottle');
  if (transport) checkTransport(`${where}'s transport`, transport);
}

function checkTransport(where: string, transport: McpTransport): void {
  is.checkFields(where, transport, { transport: is.oneOf('stdio', 'http') }, 'transport');
  if (transport.transport === 'http') {
    const [isUsable, expected, fault] = HTTP_RULES.baseURL;
    const textOf = (value: unknown): unknown => (value instanceof URL ? value.href : value);
    const url: is.Rule = [(value) => isUsable(textOf(value)), expected, (value) => fault?.(textOf(value))];
    return is.checkOptions(
      where,
      transport,
      { transport: is.anything, url, headers: is.strings, fetch: is.func },
      'url',
    );
  }
  const isVariable = (value: unknown): boolean => value === undefined || typeof value === 'string';
  const env: is.Rule = [
    (value) => is.isObject(value) && Object.values(value).every(isVariable),
    'an object of strings',
  ];
  const rules = { transport: is.anything, command: is.text, args: is.listOf(is.string), env, cwd: is.text };
  is.checkOptions(where, transport, rules, 'command');
}
