// The runs that this browser keeps.

import { openRecording } from 'agentfootprint-wasm/slim';
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import { readRun, type Run, type Status } from '../run/run.js';
import { messageOf } from '../run/values.js';
import { notify } from './notices.js';
import { Observable } from './observable.js';

export interface RunEntry {
  readonly id: string;
  readonly title: string;
  readonly savedAt: number;
  readonly status: Status;
  readonly origin: 'playground' | 'file' | 'fork';
  /** The scenario, the file's name, or what a fork changed. */
  readonly label: string;
  readonly parentId?: string;
}

export interface OpenRun {
  readonly entry: RunEntry;
  /** Packed or JSON, as it came. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly run: Run;
}

interface Schema extends DBSchema {
  entries: { key: string; value: RunEntry };
  recordings: { key: string; value: OpenRun['bytes'] };
}

/** Newest first. Undefined until they have been read. */
export const entries = new Observable<readonly RunEntry[] | undefined>(undefined);

/** Runs that last only as long as the tab: the file of `view`, and any that the database refused. */
const unstored = new Map<string, OpenRun>();
let latest: OpenRun | undefined;
let connection: Promise<IDBPDatabase<Schema>> | undefined;
const otherTabs = new BroadcastChannel('runs');

async function database(): Promise<IDBPDatabase<Schema>> {
  return (connection ??= openDB<Schema>('agentfootprint-wasm-viewer', 1, {
    upgrade(created) {
      created.createObjectStore('entries', { keyPath: 'id' });
      created.createObjectStore('recordings');
    },
  }));
}

async function refresh(): Promise<void> {
  let stored: RunEntry[] = [];
  try {
    stored = await (await database()).getAll('entries');
  } catch (error) {
    notify('Stored runs could not be read', `New runs will last only until this tab closes. ${messageOf(error)}`);
  }
  entries.set([...stored, ...[...unstored.values()].map(({ entry }) => entry)].sort((a, b) => b.savedAt - a.savedAt));
}

export function watchStoredRuns(): void {
  otherTabs.onmessage = refresh;
  void refresh();
}

type Origin = Pick<RunEntry, 'origin' | 'label' | 'parentId'>;

function read(bytes: OpenRun['bytes']): Run {
  const recording = openRecording(bytes);
  try {
    return readRun(recording);
  } catch (cause) {
    throw new Error(`The recording is damaged: a part of it has the wrong shape (${messageOf(cause)}).`, { cause });
  }
}

function described(id: string, bytes: OpenRun['bytes'], origin: Origin): OpenRun {
  const run = read(bytes);
  const title = run.question.trim().slice(0, 200) || origin.label;
  return { entry: { id, title, savedAt: Date.now(), status: run.status, ...origin }, bytes, run };
}

/** It throws, and stores nothing, if the bytes are no recording. */
export async function addRun(bytes: OpenRun['bytes'], origin: Origin): Promise<OpenRun> {
  const id = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join('');
  const added = (latest = described(id, bytes, origin));
  try {
    const both = (await database()).transaction(['entries', 'recordings'], 'readwrite');
    await Promise.all([
      both.done,
      both.objectStore('recordings').add(bytes, id),
      both.objectStore('entries').add(added.entry),
    ]);
    otherTabs.postMessage(id);
  } catch (error) {
    unstored.set(id, added);
    notify('The run could not be stored', `Download it before you close this tab. ${messageOf(error)}`);
  }
  await refresh();
  return added;
}

const SERVED_ID = 'served';

/** The file of `view` is not stored, because any later program on that port could read it. */
async function fetchServed(): Promise<OpenRun | undefined> {
  const response = await fetch('recording');
  if (!response.ok) return undefined;
  const label = decodeURIComponent(response.headers.get('x-file-name') ?? 'recording');
  const served = described(SERVED_ID, new Uint8Array(await response.arrayBuffer()), { origin: 'file', label });
  unstored.set(SERVED_ID, served);
  void refresh();
  return served;
}

export async function openRun(id: string): Promise<OpenRun | undefined> {
  const held = latest?.entry.id === id ? latest : unstored.get(id);
  if (held) return held;
  if (id === SERVED_ID) return fetchServed();
  const opened = await database();
  const [entry, bytes] = await Promise.all([opened.get('entries', id), opened.get('recordings', id)]);
  return entry && bytes && (latest = { entry, bytes, run: read(bytes) });
}

export async function deleteRun(id: string): Promise<void> {
  if (latest?.entry.id === id) latest = undefined;
  try {
    if (!unstored.delete(id)) {
      const both = (await database()).transaction(['entries', 'recordings'], 'readwrite');
      await Promise.all([both.done, both.objectStore('entries').delete(id), both.objectStore('recordings').delete(id)]);
      otherTabs.postMessage(id);
    }
  } catch (error) {
    notify('The run could not be deleted', messageOf(error));
  }
  await refresh();
}
