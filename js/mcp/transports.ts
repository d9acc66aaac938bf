// The parts of each transport that only JavaScript can provide.

import type { McpTransportDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { contain } from '../host/values.js';
import type { McpClientOptions, McpHttpTransport, McpSdkClient, McpStdioTransport } from './options.js';
import { type ProcessListener, ServerProcess } from './process.js';

export interface Link {
  readonly definition: McpTransportDefinition;
  write?(line: string): void;
  close?(): unknown;
}

export function linkOf(options: McpClientOptions, slots: Slots, listener: ProcessListener): Link {
  const { transport, _client, retryOnThrottle } = options;
  if (transport === undefined || _client !== undefined) return hostedLink(_client as McpSdkClient, slots);
  return transport.transport === 'http'
    ? httpLink(transport, retryOnThrottle, slots)
    : stdioLink({ ...transport }, slots, listener);
}

function httpLink(transport: McpHttpTransport, throttle: McpClientOptions['retryOnThrottle'], slots: Slots): Link {
  const { maxAttempts, maxWaitMs, onRetry } = typeof throttle === 'object' ? throttle : {};
  const http = {
    url: String(transport.url).trim(),
    headers: Object.entries(transport.headers ?? {}),
    fetch: slots.addOptional(transport.fetch),
    maxAttempts: throttle === false ? 1 : maxAttempts,
    maxWaitMs,
    onRetry: slots.addOptional(onRetry && ((retry: never) => contain(onRetry, retry))),
  };
  return { definition: { http } };
}

function stdioLink(transport: McpStdioTransport, slots: Slots, listener: ProcessListener): Link {
  let current: ServerProcess | undefined;
  let stopping: Promise<unknown> | undefined;
  const write = (line: string): void => current?.write(line);
  const close = (): Promise<unknown> => {
    stopping = Promise.all([stopping, current?.stop()]).then(() => {});
    current = undefined;
    return stopping;
  };
  const start = (): Promise<void> => {
    void close();
    return (current = new ServerProcess(transport, listener)).started;
  };
  const env = Object.entries(transport.env ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { definition: { stdio: { start: slots.add(start), write: slots.add(write), env } }, write, close };
}

function hostedLink(client: McpSdkClient, slots: Slots): Link {
  const request = ({ method, params }: { method: string; params: object }): unknown => {
    // The core's values are frozen.
    const own = JSON.parse(JSON.stringify(params)) as never;
    return method === 'tools/list' ? client.listTools(own) : client.callTool(own);
  };
  return { definition: { hosted: slots.add(request) }, close: () => client.close() };
}
