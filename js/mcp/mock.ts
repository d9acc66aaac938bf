// An MCP client whose server is a list of functions.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { clientOf, type McpClient } from './client.js';
import { Connection } from './connection.js';
import type { McpSdkClient } from './options.js';

/** A tool of a mock server. */
export interface MockMcpTool {
  /** The tool's name on the server. */
  readonly name: string;
  /** Tells the model when to use the tool. */
  readonly description?: string;
  /** JSON Schema. */
  readonly inputSchema: Readonly<Record<string, unknown>>;
  /** Without one, the result is `[mock result]`. */
  handler?(args: Record<string, unknown>): string | Promise<string>;
}

/** What `mockMcpClient` takes. */
export interface MockMcpClientOptions {
  /** `mock-mcp` by default. */
  readonly name?: string;
  /** What the server offers. */
  readonly tools: readonly MockMcpTool[];
}

/** An MCP client that needs no server. Names, arguments and errors are treated as with a real one. */
export function mockMcpClient(options: MockMcpClientOptions): McpClient {
  is.checkOptions('mockMcpClient()', options, { name: is.text, tools: is.listOf(is.object) }, 'tools');
  const rules = { name: is.text, description: is.string, inputSchema: is.object, handler: is.func };
  const tools = new Map<string, MockMcpTool>();
  for (const tool of options.tools) {
    is.checkOptions('A tool of mockMcpClient()', tool, rules, 'name');
    if (tools.has(tool.name)) throw invalidArgument(`mockMcpClient() has two tools named '${tool.name}'.`);
    tools.set(tool.name, tool);
  }
  const server: McpSdkClient = {
    listTools: () => ({ tools: [...tools.values()] }),
    async callTool({ name, arguments: args = {} }) {
      const tool = tools.get(name);
      const text = tool?.handler ? await tool.handler(args) : '[mock result]';
      is.check(`The result of '${name}'`, text, is.string);
      return { content: [{ type: 'text', text }] };
    },
    close() {},
  };
  return clientOf(new Connection({ name: options.name ?? 'mock-mcp', _client: server }));
}
