// Putting documents into a corpus, and taking them out.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { EmbeddingGenerated, MemoryIdentity, Passage } from '../generated/types.js';
import { contain } from '../host/values.js';
import { inCore } from './core.js';
import { checkEmbedder, embedAll } from './embedding.js';
import { checkIdentity, DEFAULT_CORPUS_IDENTITY } from './identity.js';
import { checkStore } from './ports.js';
import { idRule, memoryEntryKind, tierRule } from './stores/entry.js';
import type { Embedder, MemoryEntry, MemoryStore, MemoryTier } from './types.js';

const DEFAULT_BATCH_SIZE = 64;
/** Keeps a request under OpenAI's 300,000 tokens, even at two tokens a character. */
const MAX_BATCH_CHARS = 150_000;

/** A text to retrieve from. Of its `metadata`, the model is shown `doc` or `source`, `page` and `heading`. */
export interface RagDocument {
  /** Indexing the same id again replaces the document. */
  readonly id: string;
  /** Its text. */
  readonly content?: string;
  /** Another name for `content`. */
  readonly text?: string;
  /** Stored with each of its passages. */
  readonly metadata?: Readonly<Record<string, unknown>>;
}

/** What `indexDocuments` takes. */
export interface IndexDocumentsOptions {
  /** `DEFAULT_CORPUS_IDENTITY` by default. */
  readonly identity?: MemoryIdentity;
  /** Stored with the vectors in place of the embedder's `id`. */
  readonly embedderId?: string;
  /** The tier of the passages. */
  readonly tier?: MemoryTier;
  /** How long the passages last. */
  readonly ttlMs?: number;
  /** Stops the indexing. The batches that are stored stay. */
  readonly signal?: AbortSignal;
  /** A longer document is cut into passages. The embedder's `maxInputChars` by default. */
  readonly maxChunkChars?: number;
  /** How much of each passage the next repeats. None by default, and at most half of one. */
  readonly chunkOverlapChars?: number;
  /** How many passages are embedded and stored together. 64 by default. */
  readonly batchSize?: number;
  /** How many requests the embedder gets at once. 8 by default. */
  readonly maxConcurrency?: number;
  /** Is told of each batch that was embedded. */
  readonly onEmbedding?: (embedding: EmbeddingGenerated) => void;
  /** Is told of each batch that was stored, in passages. */
  readonly onProgress?: (progress: { readonly done: number; readonly total: number }) => void;
}

type Stored = { readonly id: string; readonly content: string; readonly metadata?: RagDocument['metadata'] };

function faultOfContent(content: unknown): string | undefined {
  if (ArrayBuffer.isView(content)) return "bytes. Decode them first, as readFile(path, 'utf8') does";
  if (typeof content !== 'string') return is.describe(content);
  if (content.trim() === '')
    return 'blank. Leave it out, and pass its id to removeDocuments() if it was indexed before';
  return content.includes('\0') ? 'binary, or UTF-16 that was read as UTF-8' : undefined;
}

const CONTENT: is.Rule = [(content) => faultOfContent(content) === undefined, 'text', faultOfContent];

/** The first passage has the document's own id, and says how many there are. */
function passageId(documentId: string, position: number): string {
  return position === 0 ? documentId : `${documentId}#passage-${position + 1}`;
}

/** Embeds the documents and stores them, each in place of any with its id. It gives how many there were. */
export async function indexDocuments(
  store: MemoryStore,
  embedder: Embedder,
  documents: readonly RagDocument[],
  options: IndexDocumentsOptions = {},
): Promise<number> {
  const { identity = DEFAULT_CORPUS_IDENTITY, signal, maxConcurrency = 8 } = checkOptions(store, embedder, options);
  const cut = cutDocuments(documents, options.maxChunkChars ?? embedder.maxInputChars, options.chunkOverlapChars ?? 0);
  if (cut.length === 0) return 0;
  const [passages, model] = [cut.flat(), options.embedderId ?? embedder.id ?? 'default-embedder'];
  const listed = await store.list(identity, { limit: 1 });
  is.checkFields(
    "indexDocuments(): what the store's list() gave",
    listed,
    { entries: is.listOf(is.object) },
    'entries',
  );
  const isFirstIndexing = listed.entries.length === 0;
  const counts = new Map(cut.map((own) => [own[0]?.id, own.length]));
  let done = 0;

  const index = async (batch: readonly Stored[], earlier: Promise<void>): Promise<void> => {
    const startedAt = Date.now();
    const vectors = await embedInTurn(embedder, batch, maxConcurrency, signal);
    const [now, dimension] = [Date.now(), vectors[0]?.length ?? 0];
    const report = {
      model,
      provider: 'custom',
      inputKind: 'document',
      dimension,
      count: batch.length,
      durationMs: now - startedAt,
    } as const;
    contain((told) => options.onEmbedding?.(told), report);
    // In order, so that no passage is stored without its document's first, by which it is found again.
    await earlier;
    signal?.throwIfAborted();
    // Before the first passage is replaced, since only that knows how many there were.
    const replaced = isFirstIndexing ? [] : batch.filter(({ id }) => counts.has(id));
    await Promise.all(replaced.map(({ id }) => dropPassages(store, identity, id, counts.get(id) ?? 0)));
    const stamps = { version: 1, createdAt: now, updatedAt: now, lastAccessedAt: now, accessCount: 0 };
    const common = { ...stamps, embeddingModel: model, tier: options.tier, ttl: options.ttlMs && now + options.ttlMs };
    await store.putMany(
      identity,
      batch.map((value, at) => ({ id: value.id, value, ...common, embedding: vectors[at] })),
    );
    contain((told) => options.onProgress?.(told), { done: (done += batch.length), total: passages.length });
  };
  let last = Promise.resolve();
  const batches = inBatches(passages, options.batchSize ?? DEFAULT_BATCH_SIZE);
  await forEachAtOnce(
    batches,
    embedder.embedBatch ? maxConcurrency : 1,
    (batch) => (last = index(batch, last)),
    signal,
  );
  return documents.length;
}

/** Removes the documents with these ids, with all their passages. It gives how many of them were there. */
export async function removeDocuments(
  store: MemoryStore,
  ids: readonly string[],
  options: Pick<IndexDocumentsOptions, 'identity'> = {},
): Promise<number> {
  checkStore('removeDocuments()', store, 'delete');
  is.check('removeDocuments(): the ids', ids, is.listOf(idRule));
  is.checkOptions('removeDocuments()', options, { identity: is.object });
  if (options.identity) checkIdentity('removeDocuments(): `identity`', options.identity);
  let removed = 0;
  await forEachAtOnce([...new Set(ids)], DEFAULT_BATCH_SIZE, async (id) => {
    if (await dropPassages(store, options.identity ?? DEFAULT_CORPUS_IDENTITY, id, 0)) removed++;
  });
  return removed;
}

/** Deletes the stored document's passages past the first `kept`, last first, so that it can be done again. Gives whether there is one. */
async function dropPassages(store: MemoryStore, identity: MemoryIdentity, id: string, kept: number): Promise<boolean> {
  const first: MemoryEntry<Partial<Stored> | null> | null = await store.get(identity, id);
  const { passage, passages } = first?.value?.metadata ?? {};
  const count = passage === 1 && Number.isSafeInteger(passages) ? (passages as number) : 1;
  for (let position = count - 1; position >= kept; position--) await store.delete(identity, passageId(id, position));
  return Boolean(first);
}

function checkOptions(store: MemoryStore, embedder: Embedder, options: IndexDocumentsOptions): IndexDocumentsOptions {
  const where = 'indexDocuments()';
  checkStore(where, store, 'delete');
  checkEmbedder(where, embedder);
  const [size, func] = [is.positiveInteger, is.func];
  is.checkOptions(where, options, {
    identity: is.object,
    embedderId: is.text,
    tier: tierRule,
    ttlMs: is.positive,
    signal: is.abortSignal,
    maxChunkChars: size,
    chunkOverlapChars: is.count,
    batchSize: size,
    maxConcurrency: size,
    onEmbedding: func,
    onProgress: func,
  });
  if (options.identity) checkIdentity(`${where}: \`identity\``, options.identity);
  if (!is.has(store, 'search') || store.supportsVectorSearch === false || store.ranksBy === 'server-text')
    throw invalidArgument(`${where}: the store does not search by vector, so nothing could be retrieved from it.`);
  const { maxChunkChars = embedder.maxInputChars, chunkOverlapChars = 0 } = options;
  if (chunkOverlapChars * 2 > (maxChunkChars ?? 0))
    throw invalidArgument(`${where}: \`chunkOverlapChars\` must be at most half of \`maxChunkChars\`.`);
  if ((maxChunkChars ?? 0) > (embedder.maxInputChars ?? Infinity))
    throw invalidArgument(
      `${where}: \`maxChunkChars\` is over the embedder's \`maxInputChars\`, ${embedder.maxInputChars}.`,
    );
  return options;
}

/** The passages of each document. */
function cutDocuments(documents: readonly RagDocument[], maxChars: number | undefined, overlap: number): Stored[][] {
  is.check('indexDocuments(): the documents', documents, is.listOf(is.object));
  const ids = new Set<string>();
  return documents.map((document, at) => {
    const where = `indexDocuments(): the document ${typeof document.id === 'string' ? `'${document.id}'` : at}`;
    is.checkFields(where, document, { id: idRule, metadata: is.object }, 'id');
    if (ids.size === ids.add(document.id).size) throw invalidArgument(`${where} is there twice.`);
    if (/#passage-\d+$/.test(document.id) || !['document', 'fact'].includes(memoryEntryKind(document.id)))
      throw invalidArgument(`${where} has an id of the form that passages or a memory's own entries have.`);
    const content = document.content ?? document.text;
    is.check(`${where}: \`content\``, content, CONTENT);
    is.toJson(`${where}: \`metadata\``, document.metadata);
    return cutDocument({ id: document.id, content: content as string, metadata: document.metadata }, maxChars, overlap);
  });
}

function cutDocument(whole: Stored, maxChars = Infinity, overlap: number): Stored[] {
  if (whole.content.length <= maxChars) return [whole];
  const cut = inCore((exports) => exports.passages(whole.content, maxChars, overlap) as Passage[]);
  return cut.map(({ text, heading }, position) => {
    const [own, doc] = [whole.metadata ?? {}, whole.metadata?.source ?? whole.id];
    const metadata = { doc, ...own, heading: heading ?? own.heading, passage: position + 1, passages: cut.length };
    return { id: passageId(whole.id, position), content: text, metadata };
  });
}

function inBatches(passages: readonly Stored[], size: number): Stored[][] {
  const batches: Stored[][] = [];
  let chars = Infinity;
  for (const passage of passages) {
    chars += passage.content.length;
    if (chars > MAX_BATCH_CHARS || batches.at(-1)?.length === size) {
      batches.push([]);
      chars = passage.content.length;
    }
    batches.at(-1)?.push(passage);
  }
  return batches;
}

async function embedInTurn(
  embedder: Embedder,
  batch: readonly Stored[],
  limit: number,
  signal?: AbortSignal,
): Promise<number[][]> {
  const texts = batch.map(({ content }) => content);
  if (embedder.embedBatch) return embedAll(embedder, texts, signal);
  const vectors: number[][] = [];
  const embedOne = async ([at, text]: [number, string]): Promise<void> => {
    [vectors[at] = []] = await embedAll(embedder, [text], signal);
  };
  await forEachAtOnce([...texts.entries()], limit, embedOne, signal);
  return vectors;
}

/** After a failure it starts no more, and waits for those under way. */
async function forEachAtOnce<T>(
  items: readonly T[],
  limit: number,
  work: (item: T) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  let next = 0;
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    try {
      while (next < items.length && failures.length === 0) await (signal?.throwIfAborted(), work(items[next++] as T));
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}
