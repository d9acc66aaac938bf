// Journals as files. `docs/journal-format.md` has the layout, and why a stale holder cannot write.

import type { FileHandle } from 'node:fs/promises';
import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import {
  byKey,
  checkKey,
  claimed,
  claimLost,
  DEFAULT_LEASE_MS,
  keepAlive,
  type LeaseOptions,
  type RunClaim,
  type RunStore,
  type StoredRun,
  summarize,
} from './store.js';
import { generationsIn, isGone, node, type Owner, readGeneration, readJournal, unlessMissing } from './generations.js';

/** Keeps each run in a folder of its own, and syncs every append to the disk. It needs Node, Bun or Deno. */
export class FileRunStore implements RunStore {
  readonly #root: string;
  readonly #leaseMs: number;

  constructor(directory: string, options: LeaseOptions = {}) {
    is.check('FileRunStore: the directory', directory, is.text);
    is.checkOptions('FileRunStore', options, { leaseMs: is.positiveInteger });
    if (!is.has(globalThis.process, 'getBuiltinModule')) {
      throw invalidArgument('FileRunStore needs a file system. In a browser, use IndexedDbRunStore.');
    }
    this.#root = node('path').resolve(directory);
    this.#leaseMs = options.leaseMs ?? DEFAULT_LEASE_MS;
  }

  async claim(key: string): Promise<RunClaim> {
    const claim = await this.#take(key);
    try {
      return await claim.read();
    } catch (error) {
      await claim.release();
      throw error;
    }
  }

  async list(): Promise<StoredRun[]> {
    const runs: StoredRun[] = [];
    for (const name of (await node('fs/promises').readdir(this.#root).catch(unlessMissing)) ?? []) {
      const journal = /^[\da-f]{32}$/.test(name)
        ? await readJournal(node('path').join(this.#root, name), 'lenient')
        : undefined;
      if (journal) runs.push(summarize(journal.owner.key, journal.lines.at(-1) ?? ''));
    }
    return runs.sort(byKey);
  }

  async delete(key: string): Promise<void> {
    const claim = await this.#take(key);
    await claim.removeEarlier().finally(() => claim.release());
  }

  /** Creates the next generation of the run's file. */
  async #take(key: string): Promise<FileClaim> {
    checkKey(key);
    const [fs, path, crypto] = [node('fs/promises'), node('path'), node('crypto')];
    const folder = path.join(this.#root, crypto.createHash('sha256').update(key).digest('hex').slice(0, 32));
    await fs.mkdir(folder, { recursive: true, mode: 0o700 }).catch(unlessMissing);
    const [newest = 0] = await generationsIn(folder);
    await refuseIfHeld(key, path.join(folder, `${newest}.journal`));

    // A link makes the file appear with its owner already in it, and fails if another was quicker.
    const owner: Owner = { key, host: node('os').hostname(), pid: process.pid, leaseMs: this.#leaseMs };
    const draft = path.join(folder, `${crypto.randomUUID()}.tmp`);
    let file: FileHandle | undefined;
    try {
      file = await fs.open(draft, 'ax', 0o600);
      await file.appendFile(`${JSON.stringify(owner)}\n`);
      await file.datasync();
      await fs.link(draft, path.join(folder, `${newest + 1}.journal`));
    } catch (error) {
      await file?.close();
      throw ['EEXIST', 'ENOENT'].includes((error as { code: string }).code) ? claimed(key) : error;
    } finally {
      await fs.rm(draft, { force: true });
    }
    const claim = new FileClaim(owner, folder, newest + 1, file);
    if (await claim.isHeld()) return claim;
    await claim.release();
    throw claimed(key);
  }
}

async function refuseIfHeld(key: string, path: string): Promise<void> {
  const { mtimeMs = 0 } = (await node('fs/promises').stat(path).catch(unlessMissing)) ?? {};
  const { owner, isReleased } = (await readGeneration(path)) ?? {};
  const leftMs = mtimeMs + (owner?.leaseMs ?? 0) - Date.now();
  if (owner && !isReleased && leftMs > 0 && !isGone(owner)) throw claimed(key, Math.ceil(leftMs));
}

class FileClaim implements RunClaim {
  lines: readonly string[] = [];
  readonly #key: string;
  readonly #folder: string;
  readonly #generation: number;
  readonly #file: FileHandle;
  readonly #stopRenewing: () => void;
  #added = 0;
  #state: 'unwritten' | 'written' | 'in doubt' = 'unwritten';

  constructor({ key, leaseMs }: Owner, folder: string, generation: number, file: FileHandle) {
    this.#key = key;
    this.#folder = folder;
    this.#generation = generation;
    this.#file = file;
    this.#stopRenewing = keepAlive(leaseMs, () => file.utimes(new Date(), new Date()));
  }

  async read(): Promise<this> {
    this.lines = (await readJournal(this.#folder, 'strict'))?.lines ?? [];
    return this;
  }

  async isHeld(): Promise<boolean> {
    const [[newest], { nlink }] = await Promise.all([generationsIn(this.#folder), this.#file.stat()]);
    return newest === this.#generation && nlink > 0;
  }

  async append(lines: readonly string[]): Promise<void> {
    const isFirst = this.#state === 'unwritten';
    const inherited = isFirst ? [`inherits ${this.lines.length}`, ...this.lines] : [];
    this.#state = 'in doubt';
    await this.#file.appendFile(`${[...inherited, ...lines].join('\n')}\n`);
    await this.#file.datasync();
    if (isFirst) await Promise.all([this.#folder, node('path').dirname(this.#folder)].map(syncFolder));
    // Checked after the write: whoever claims the run from now on will read these lines.
    if (!(await this.isHeld())) throw claimLost(this.#key);
    this.#state = 'written';
    this.#added += lines.length;
    if (isFirst) await this.removeEarlier();
  }

  /** Oldest first, so that a crash cannot bring an older journal back. */
  async removeEarlier(): Promise<void> {
    for (const generation of (await generationsIn(this.#folder)).reverse()) {
      if (generation < this.#generation) await node('fs/promises').rm(this.#pathOf(generation), { force: true });
    }
  }

  async release(): Promise<void> {
    this.#stopRenewing();
    const fs = node('fs/promises');
    try {
      // After a write that failed, the line may be torn. The lease is ended without adding to it.
      if (this.#state === 'in doubt') return await this.#file.utimes(0, 0);
      if (this.#state === 'written')
        return await this.#file.appendFile(`released ${this.lines.length + this.#added}\n`);
      if ((await this.#file.stat()).nlink > 0) await fs.rm(this.#pathOf(this.#generation), { force: true });
      await fs.rmdir(this.#folder).catch(() => {});
    } finally {
      await this.#file.close();
    }
  }

  #pathOf(generation: number): string {
    return node('path').join(this.#folder, `${generation}.journal`);
  }
}

/** A new file survives a power cut only once its folder is synced. Windows cannot open a folder, and need not. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await node('fs/promises').open(path, 'r');
  await folder.sync().finally(() => folder.close());
}
