// Reading the files of a `FileRunStore`. Each claim of a run has its own, numbered from 1.

import type * as crypto from 'node:crypto';
import type * as fs from 'node:fs/promises';
import type * as os from 'node:os';
import type * as path from 'node:path';
import { AgentFootprintError } from '../errors.js';

interface Builtins {
  crypto: typeof crypto;
  'fs/promises': typeof fs;
  os: typeof os;
  path: typeof path;
}

/** With no `import` of it, a bundler for the browser has nothing to resolve. */
export function node<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  return process.getBuiltinModule(name as string) as Builtins[Name];
}

const FILE_NAME = /^\d+\.journal$/;

/** The first line of a file. */
export interface Owner {
  readonly key: string;
  readonly host: string;
  readonly pid: number;
  readonly leaseMs: number;
}

interface Generation {
  /** Absent if the file is damaged. */
  readonly owner?: Owner;
  /** Absent until the file holds all that it inherits. */
  readonly lines?: string[];
  /** It ends before the last line that it inherits. */
  readonly isShort: boolean;
  readonly isReleased: boolean;
  readonly isDamaged: boolean;
}

export function unlessMissing(error: { readonly code?: string }): undefined {
  if (error.code === 'ENOENT') return undefined;
  throw error as Error;
}

/** Newest first. */
export async function generationsIn(folder: string): Promise<number[]> {
  const names = (await node('fs/promises').readdir(folder).catch(unlessMissing)) ?? [];
  return names.flatMap((name) => (FILE_NAME.test(name) ? [parseInt(name)] : [])).sort((a, b) => b - a);
}

export async function readGeneration(file: string): Promise<Generation | undefined> {
  const bytes = await node('fs/promises').readFile(file).catch(unlessMissing);
  if (bytes === undefined) return undefined;
  // What follows the last line break is a write that a crash tore. Nothing was done on the strength of it.
  const [first, second, ...lines] = new TextDecoder()
    .decode(bytes)
    .replace(/^(released \d+)\s*(?![^])/m, '$1\n')
    .split(/\r?\n/)
    .slice(0, -1);
  const released = /^released (\d+)$/.exec(lines.at(-1) ?? '')?.[1];
  const isReleased = released !== undefined && lines.pop() !== undefined;
  const [owner, inherited] = [ownerIn(first), Number(/^inherits (\d+)$/.exec(second ?? '')?.[1])];
  const isDamaged =
    owner === undefined ||
    (second !== undefined && Number.isNaN(inherited)) ||
    (isReleased && Number(released) !== lines.length);
  const isShort = lines.length < inherited;
  return { owner, lines: isShort || lines.length === 0 ? undefined : lines, isShort, isReleased, isDamaged };
}

function ownerIn(line = ''): Owner | undefined {
  try {
    const owner = JSON.parse(line) as Owner;
    return typeof owner.key === 'string' ? owner : undefined;
  } catch {
    return undefined;
  }
}

/** The newest file that holds the whole journal. */
export async function readJournal(
  folder: string,
  manner: 'strict' | 'lenient',
): Promise<{ owner: Owner; lines: string[] } | undefined> {
  for (const generation of await generationsIn(folder)) {
    const file = node('path').join(folder, `${generation}.journal`);
    const read = await readGeneration(file);
    // A new holder has replaced it since the folder was listed.
    if (read === undefined) return readJournal(folder, manner);
    const { owner, lines, isShort, isDamaged } = read;
    // Earlier files go only once the copy is complete, so a short one without them was cut afterwards.
    const isCut = isShort && (await generationsIn(folder)).at(-1) === generation;
    if ((isDamaged || isCut) && manner === 'strict') {
      throw new AgentFootprintError(
        'ERR_JOURNAL_DAMAGED',
        `The file ${file} is damaged: its first lines are changed, or lines are missing. Nothing was run or changed.`,
      );
    }
    if (owner && (lines ?? (isDamaged || isCut))) return { owner, lines: lines ?? [] };
  }
  // Starting afresh would repeat what the renamed file knows was done.
  const names = manner === 'strict' ? await node('fs/promises').readdir(folder) : [];
  const renamed = names.find((name) => name.includes('.journal') && !FILE_NAME.test(name));
  if (renamed)
    throw new AgentFootprintError(
      'ERR_JOURNAL_DAMAGED',
      `The file '${renamed}' in ${folder} was renamed. Name it 1.journal.`,
    );
  return undefined;
}

/** Whether the owner is certainly dead. If not, its lease decides. */
export function isGone({ host, pid }: Owner): boolean {
  try {
    return host === node('os').hostname() && !process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === 'ESRCH';
  }
}
