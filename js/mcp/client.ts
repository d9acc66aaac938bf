// The tools of a Model Context Protocol server.

import type { McpListing } from '../generated/types.js';
import { ignore } from '../host/values.js';
import type { Tool } from '../tools/tool.js';
import { Connection } from './connection.js';
import { checkMcpOptions, type McpClientOptions } from './options.js';

/** A server's tool. Its result is text. */
type McpTool = Tool<Readonly<Record<string, unknown>>, string>;

/** A connection to one MCP server. */
export interface McpClient {
  /** Names the server in errors, and is each tool's `source`. */
  readonly name: string;
  /** The server's tools. It is asked once. */
  tools(): Promise<McpTool[]>;
  /** Asks the server for its tools again. */
  refresh(): Promise<McpTool[]>;
  /** Ends the calls in flight, and the session or the process. It can be called again. */
  close(): Promise<void>;
}

/** Connects to an MCP server, over Streamable HTTP or stdio. */
export async function mcpClient(options: McpClientOptions): Promise<McpClient> {
  checkMcpOptions(options);
  const connection = new Connection(options);
  try {
    await connection.perform('connect');
  } catch (error) {
    await connection.close().catch(ignore);
    throw error;
  }
  return clientOf(connection);
}

/** @internal */
export function clientOf(connection: Connection): McpClient {
  const toolOf = ({ name, description, inputSchema, tool, marked }: McpListing): McpTool => ({
    schema: { name, description, inputSchema: JSON.parse(inputSchema) as Record<string, unknown> },
    source: connection.name,
    execute: (args, context) => connection.perform({ call: { tool, marked, args } }, context),
  });
  let cached: Promise<McpTool[]> | undefined;
  const list = (): Promise<McpTool[]> => {
    const listed = connection.perform<McpListing[]>('list').then((listings) => listings.map(toolOf));
    listed.catch(() => cached === listed && (cached = undefined));
    return (cached = listed);
  };
  return {
    name: connection.name,
    // Once the client is closed, asking gives the error that says so.
    tools: async () => [...(await (connection.isClosed ? list() : (cached ?? list())))],
    refresh: async () => [...(await list())],
    close: () => connection.close(),
  };
}
