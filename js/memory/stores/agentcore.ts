// Entries as the events of an Amazon Bedrock AgentCore memory.

import * as is from '../../check.js';
import { invalidArgument } from '../../errors.js';
import type { MemoryIdentity } from '../../generated/types.js';
import { ignore } from '../../host/values.js';
import { onlyOne } from '../../providers/remote.js';
import { identityNamespace } from '../identity.js';
import type { MemoryEntry, PutIfVersionResult, ScoredEntry, SearchOptions } from '../types.js';
import {
  type AgentCoreClient,
  type AgentCoreEvent,
  type AgentCoreSdkClient,
  type AgentCoreSession,
  sdkClient,
} from './agentcore-client.js';
import { type Backend, BaseMemoryStore, type Listed, type PageRequest, type Tally, versionClash } from './base.js';
import { checked, entryJson, isLive, memoryEntryKind } from './entry.js';

const SESSION_NAMESPACE = '/actors/{actorId}/sessions/{sessionId}';
/** The service's limit on a page of events or of records. */
const MAX_RESULTS = 100;

/** What `AgentCoreStore` takes. */
export interface AgentCoreStoreOptions {
  /** The id of the memory resource. */
  readonly memoryId: string;
  /** For the client that the store makes if it is given none. */
  readonly region?: string;
  /** Stays yours to close. */
  readonly client?: AgentCoreSdkClient | AgentCoreClient;
  /** Another name for `client`. */
  readonly _client?: AgentCoreSdkClient | AgentCoreClient;
  /** How many events one request lists. 100 by default, and at most that. */
  readonly pageSize?: number;
  /** The namespace of the memory's long-term strategy, by default `/actors/{actorId}/sessions/{sessionId}`. */
  readonly searchNamespace?: string | ((session: AgentCoreSession) => string);
  /** Searches only the records of this strategy. */
  readonly searchStrategyId?: string;
}

/** The service allows few characters and 100 of them. Ids of one length also cannot begin with one another. */
async function digest(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

class EventLog implements Backend {
  readonly #options: AgentCoreStoreOptions;
  readonly #client: AgentCoreClient & { close?(): void };
  readonly #ownsClient: boolean;
  readonly #notes = new Map<string, { signatures: Set<string>; feedback: Map<string, Tally> }>();
  /** The service has no conditional write, so at least this process makes them one after another. */
  readonly #lastWrites = new Map<string, Promise<unknown>>();
  #isClosed = false;

  constructor(options: AgentCoreStoreOptions, client: AgentCoreStoreOptions['client']) {
    const isOwn = client !== undefined && !('send' in client);
    [this.#options, this.#client, this.#ownsClient] = [
      { ...options },
      isOwn ? client : sdkClient(client, options.region),
      !client,
    ];
  }

  close(): void {
    this.#isClosed = true;
    if (this.#ownsClient) this.#client.close?.();
  }

  async sessionOf(namespace: string): Promise<AgentCoreSession> {
    if (this.#isClosed) throw invalidArgument('This AgentCoreStore is closed.');
    const actor = namespace.slice(0, namespace.lastIndexOf('/'));
    return { memoryId: this.#options.memoryId, actorId: await digest(actor), sessionId: await digest(namespace) };
  }

  /** Oldest first. */
  async #events(session: AgentCoreSession): Promise<AgentCoreEvent[]> {
    const [events, maxResults] = [[] as AgentCoreEvent[], this.#options.pageSize ?? MAX_RESULTS];
    let nextToken: string | undefined;
    do {
      const page = await this.#client.listEvents({ ...session, maxResults, nextToken });
      events.push(...page.events);
      nextToken = page.nextToken;
    } while (nextToken);
    return events.sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  }

  /** Of the events of one entry, the last with the highest version counts. */
  async #entries(namespace: string): Promise<Map<string, Listed>> {
    const entries = new Map<string, Listed>();
    for (const [arrival, { entry }] of (await this.#events(await this.sessionOf(namespace))).entries()) {
      const known = entry && entries.get(entry.id)?.entry;
      if (entry && (!isLive(known ?? undefined) || entry.version >= (known?.version ?? 0)))
        entries.set(entry.id, { entry, arrival });
    }
    return entries;
  }

  async read(namespace: string, id: string): Promise<MemoryEntry | undefined> {
    return (await this.#entries(namespace)).get(id)?.entry;
  }

  write(
    namespace: string,
    entries: readonly MemoryEntry[],
    expected?: number,
  ): Promise<PutIfVersionResult | undefined> {
    const copies = entries.map((entry) => JSON.parse(entryJson(entry.id, entry)) as MemoryEntry);
    const write = async (): Promise<PutIfVersionResult | undefined> => {
      const session = await this.sessionOf(namespace);
      for (const entry of copies) {
        const current = expected === undefined ? undefined : await this.read(namespace, entry.id);
        const clash = versionClash(isLive(current) ? current.version : undefined, expected);
        if (clash) return clash;
        await this.#client.createEvent({ ...session, entry });
      }
      return undefined;
    };
    const written = (this.#lastWrites.get(namespace) ?? Promise.resolve()).then(write);
    const settled: Promise<unknown> = written
      .catch(ignore)
      .then(() => this.#lastWrites.get(namespace) === settled && this.#lastWrites.delete(namespace));
    this.#lastWrites.set(namespace, settled);
    return written;
  }

  async page(namespace: string, { kind, after = [Infinity, 0], limit }: PageRequest): Promise<Listed[]> {
    const compare = ({ entry, arrival }: Listed, [updatedAt, other]: readonly [number, number]): number =>
      updatedAt - entry.updatedAt || arrival - other;
    const isWanted = (listed: Listed): boolean =>
      compare(listed, after) > 0 && (!kind || memoryEntryKind(listed.entry.id) === kind);
    const wanted = [...(await this.#entries(namespace)).values()].filter(isWanted);
    return wanted.sort((a, b) => compare(a, [b.entry.updatedAt, b.arrival])).slice(0, limit);
  }

  async #deleteEvents(session: AgentCoreSession, isDeleted: (event: AgentCoreEvent) => boolean): Promise<void> {
    for (const { eventId } of (await this.#events(session)).filter(isDeleted))
      await this.#client.deleteEvent({ ...session, eventId });
  }

  async remove(namespace: string, id: string): Promise<void> {
    await this.#deleteEvents(await this.sessionOf(namespace), ({ entry }) => entry?.id === id);
    this.#notes.get(namespace)?.feedback.delete(id);
  }

  #notesOf(namespace: string): { signatures: Set<string>; feedback: Map<string, Tally> } {
    const notes = this.#notes.get(namespace) ?? { signatures: new Set<string>(), feedback: new Map<string, Tally>() };
    this.#notes.set(namespace, notes);
    return notes;
  }

  hasSignature(namespace: string, signature: string): boolean {
    return this.#notes.get(namespace)?.signatures.has(signature) ?? false;
  }

  addSignature(namespace: string, signature: string): void {
    this.#notesOf(namespace).signatures.add(signature);
  }

  addFeedback(namespace: string, id: string, usefulness: number): void {
    const { sum = 0, count = 0 } = this.tally(namespace, id) ?? {};
    this.#notesOf(namespace).feedback.set(id, { sum: sum + usefulness, count: count + 1 });
  }

  tally(namespace: string, id: string): Tally | undefined {
    return this.#notes.get(namespace)?.feedback.get(id);
  }

  async forget(namespace: string): Promise<void> {
    const session = await this.sessionOf(namespace);
    await this.#deleteEvents(session, () => true);
    this.#notes.delete(namespace);
    // Records in a wider namespace belong to other conversations too.
    const records = this.#recordsOf(session);
    if (records.includes(session.sessionId))
      await this.#client.deleteRecords?.({ memoryId: session.memoryId, namespace: records });
  }

  #recordsOf(session: AgentCoreSession): string {
    const { searchNamespace = SESSION_NAMESPACE } = this.#options;
    if (typeof searchNamespace === 'function') return searchNamespace(session);
    return searchNamespace.replaceAll('{actorId}', session.actorId).replaceAll('{sessionId}', session.sessionId);
  }

  async search(namespace: string, searchQuery: string, k: number): Promise<ScoredEntry[]> {
    if (!this.#client.retrieveRecords)
      throw invalidArgument('AgentCoreStore: `search` needs a client with `retrieveRecords`.');
    const session = await this.sessionOf(namespace);
    const { records } = await this.#client.retrieveRecords({
      memoryId: session.memoryId,
      namespace: this.#recordsOf(session),
      searchQuery,
      maxResults: Math.min(k, MAX_RESULTS),
      memoryStrategyId: this.#options.searchStrategyId,
    });
    return records.map(({ memoryRecordId: id, content, score = 0 }) => ({
      entry: checked({ id, value: { content } } as MemoryEntry),
      score,
    }));
  }
}

/** Keeps entries in Amazon Bedrock AgentCore Memory. Each read lists all of a conversation's events. */
export class AgentCoreStore extends BaseMemoryStore {
  /** It searches no vectors. */
  readonly supportsVectorSearch = false;
  /** The service ranks by text. */
  readonly ranksBy = 'server-text';
  readonly #log: EventLog;

  constructor(options: AgentCoreStoreOptions) {
    const isOwn = (value: unknown): boolean =>
      ['createEvent', 'listEvents', 'deleteEvent'].every((method) => is.has(value, method));
    const client: is.Rule = [
      (value) => is.has(value, 'send') || isOwn(value),
      'a BedrockAgentCoreClient, or a client of your own',
    ];
    const pageSize: is.Rule = [
      (value) => is.positiveInteger[0](value) && (value as number) <= MAX_RESULTS,
      'a whole number from 1 to 100',
    ];
    const search = { searchNamespace: is.either(is.text, is.func), searchStrategyId: is.text };
    is.checkOptions(
      'AgentCoreStore',
      options,
      { memoryId: is.text, region: is.text, client, _client: client, pageSize, ...search },
      'memoryId',
    );
    const given = onlyOne('AgentCoreStore', options, 'client', '_client');
    if (given && options.region) throw is.unsupported('AgentCoreStore', 'region', 'A `client` has its own.');
    const log = new EventLog(options, given);
    super(log);
    this.#log = log;
  }

  /** The ids under which the service keeps an identity's events. */
  async sessionOf(identity: MemoryIdentity): Promise<AgentCoreSession> {
    return this.#log.sessionOf(identityNamespace(identity));
  }

  /** Searches by `text` among the long-term records that the service has drawn from the events. */
  async search<T = unknown>(
    identity: MemoryIdentity,
    _vector: readonly number[],
    options: SearchOptions = {},
  ): Promise<ScoredEntry<T>[]> {
    const where = 'AgentCoreStore.search()';
    is.checkOptions<Pick<SearchOptions, 'text' | 'k' | 'minScore'>>(
      where,
      options,
      { text: is.text, k: is.positiveInteger, minScore: is.finite },
      'text',
    );
    const { text = '', k = 10, minScore = -Infinity } = options;
    const hits = (await this.#log.search(identityNamespace(identity), text, k)) as ScoredEntry<T>[];
    return hits
      .filter(({ score }) => score >= minScore)
      .sort((a, b) => b.score - a.score)
      .slice(0, k);
  }

  /** Ends the store's use, and destroys the client if the store made it. */
  close(): Promise<void> {
    return Promise.resolve(this.#log.close());
  }
}
