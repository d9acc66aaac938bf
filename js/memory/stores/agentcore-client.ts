// The calls that `AgentCoreStore` makes, and how the AWS SDK makes them.

import * as is from '../../check.js';
import { importPeer } from '../../host/peers.js';
import type { MemoryEntry } from '../types.js';
import { entryJson, parseEntry } from './entry.js';

/** One conversation in an AgentCore memory. */
export interface AgentCoreSession {
  readonly memoryId: string;
  readonly actorId: string;
  readonly sessionId: string;
}

/** One put of an entry. An event that another program wrote has no `entry`. */
export interface AgentCoreEvent {
  readonly eventId: string;
  readonly entry?: MemoryEntry | null;
  /** When it was made, in ms. Without it, events count as listed oldest first. */
  readonly at?: number;
}

/** A client of your own for `AgentCoreStore`. */
export interface AgentCoreClient {
  createEvent(request: AgentCoreSession & { readonly entry: MemoryEntry }): Promise<unknown>;
  listEvents(
    request: AgentCoreSession & { readonly maxResults?: number; readonly nextToken?: string },
  ): Promise<{ readonly events: readonly AgentCoreEvent[]; readonly nextToken?: string }>;
  deleteEvent(request: AgentCoreSession & { readonly eventId: string }): Promise<unknown>;
  /** For `search`. */
  retrieveRecords?(request: {
    readonly memoryId: string;
    readonly namespace: string;
    readonly searchQuery: string;
    readonly maxResults?: number;
    readonly memoryStrategyId?: string;
  }): Promise<{
    readonly records: readonly { readonly memoryRecordId: string; readonly content: string; readonly score?: number }[];
  }>;
  /** For `forget`: deletes what the service has drawn from the events. */
  deleteRecords?(request: { readonly memoryId: string; readonly namespace: string }): Promise<unknown>;
}

/** A `BedrockAgentCoreClient` of `@aws-sdk/client-bedrock-agentcore`. */
export interface AgentCoreSdkClient {
  send(command: never): Promise<unknown>;
  destroy(): void;
}

type Operation =
  'CreateEvent' | 'ListEvents' | 'DeleteEvent' | 'RetrieveMemoryRecords' | 'ListMemoryRecords' | 'DeleteMemoryRecord';
type Sdk = Record<`${Operation}Command`, new (input: object) => never> & {
  BedrockAgentCoreClient: new (options: { region?: string }) => AgentCoreSdkClient;
};

interface Output {
  readonly events?: { eventId: string; eventTimestamp?: Date; payload?: { blob?: unknown }[] }[];
  readonly memoryRecordSummaries?: { memoryRecordId: string; content?: { text?: string }; score?: number }[];
  readonly nextToken?: string;
}

/** The service's limit on a search's text. */
const LONGEST_QUERY = 10_000;

function payloadOf(entry: MemoryEntry): object[] {
  const { role, content } = is.isObject(entry.value) ? entry.value : ({} as Record<string, unknown>);
  // The service draws its long-term records from conversational payloads alone.
  const isSaid = (role === 'user' || role === 'assistant') && is.text[0](content);
  const said = isSaid ? [{ conversational: { role: role.toUpperCase(), content: { text: content } } }] : [];
  return [{ blob: entryJson(entry.id, entry) }, ...said];
}

function entryIn(eventId: string, blob: unknown): MemoryEntry | undefined {
  try {
    return parseEntry(eventId, typeof blob === 'string' ? blob : JSON.stringify(blob));
  } catch {
    // Other programs may keep blobs of their own in the session.
    return undefined;
  }
}

/** Uses the user's SDK client, or else makes one at first use. */
export function sdkClient(
  given: AgentCoreSdkClient | undefined,
  region?: string,
): Required<AgentCoreClient> & { close(): void } {
  let own: AgentCoreSdkClient | undefined;
  let lastAt = 0;
  const send = async (operation: Operation, input: object): Promise<Output> => {
    const sdk = await importPeer<Sdk>('@aws-sdk/client-bedrock-agentcore', 'AgentCoreStore');
    const client = given ?? (own ??= new sdk.BedrockAgentCoreClient({ region }));
    return client.send(new sdk[`${operation}Command`](input)) as Promise<Output>;
  };
  return {
    createEvent({ entry, ...session }) {
      // Of two puts in one millisecond, the second must still be the later.
      const eventTimestamp = new Date((lastAt = Math.max(Date.now(), lastAt + 1)));
      return send('CreateEvent', { ...session, eventTimestamp, payload: payloadOf(entry) });
    },
    async listEvents(request) {
      const { events = [], nextToken } = await send('ListEvents', { ...request, includePayloads: true });
      const read = events.map(({ eventId, eventTimestamp, payload = [] }) => {
        const entry = entryIn(eventId, payload.find(({ blob }) => blob !== undefined)?.blob);
        return { eventId, entry, at: eventTimestamp?.getTime() };
      });
      return { events: read, nextToken };
    },
    deleteEvent: (request) => send('DeleteEvent', request),
    async retrieveRecords({ memoryId, namespace, searchQuery, maxResults, memoryStrategyId }) {
      const searchCriteria = { searchQuery: searchQuery.slice(0, LONGEST_QUERY), memoryStrategyId, topK: maxResults };
      const found = await send('RetrieveMemoryRecords', { memoryId, namespace, searchCriteria, maxResults });
      const records = found.memoryRecordSummaries ?? [];
      return {
        records: records.map(({ memoryRecordId, content, score }) => ({
          memoryRecordId,
          content: content?.text ?? '',
          score,
        })),
      };
    },
    async deleteRecords(request) {
      const ids: string[] = [];
      let page: Output = {};
      do {
        page = await send('ListMemoryRecords', { ...request, maxResults: 100, nextToken: page.nextToken });
        ids.push(...(page.memoryRecordSummaries ?? []).map(({ memoryRecordId }) => memoryRecordId));
      } while (page.nextToken);
      for (const memoryRecordId of ids)
        await send('DeleteMemoryRecord', { memoryId: request.memoryId, memoryRecordId });
    },
    close: () => own?.destroy(),
  };
}
