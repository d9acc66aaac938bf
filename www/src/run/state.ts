// The state after a step, from the commits up to it.

import type { Commit } from 'agentfootprint-wasm/slim';
import type { CommitLog, Step } from './steps.js';
import { type Fields, fieldsOf, isFields } from './values.js';

const SEPARATOR = '\u001f';

export interface StateAtStep {
  readonly state: Fields;
  /** The keys that this step wrote. */
  readonly written: ReadonlySet<string>;
}

export function stateAt(log: CommitLog, { id, commitCount }: Step): StateAtStep {
  const commits = log.commits.slice(0, commitCount);
  const state = new Draft(log.initialState);
  for (const commit of commits) state.apply(commit);
  const own = commits.filter(({ runtimeStageId }) => runtimeStageId === id).flatMap(({ trace }) => trace);
  return { state: state.root, written: new Set(own.map(({ path }) => path.split(SEPARATOR)[0] as string)) };
}

type Writable = Record<string, unknown>;

/** Parts of a recording may be shared, so each is copied before its first change, and only then. */
class Draft {
  readonly root: Writable;
  readonly #copies = new Set<unknown>();

  constructor(initial: Fields) {
    this.root = this.#writable(initial);
  }

  apply({ trace, overwrite, updates }: Commit): void {
    for (const { path, verb } of trace) {
      const keys = path.split(SEPARATOR);
      const source = verb === 'merge' ? updates : overwrite;
      const value = keys.reduce<unknown>((outer, key) => fieldsOf(outer)[key], source);
      const last = keys.pop() as string;
      const parent = keys.reduce((outer, key) => (outer[key] = this.#writable(outer[key])), this.root);
      if (verb === 'delete') delete parent[last];
      else if (verb === 'append') parent[last] = this.#appended(parent[last], value);
      else parent[last] = verb === 'merge' ? this.#merged(parent[last], value) : value;
    }
  }

  /** It has no prototype, so that `__proto__` is a key like any other. */
  #writable(value: unknown): Writable {
    if (isFields(value) && this.#copies.has(value)) return value;
    const copy = Object.assign(Object.create(null) as Writable, fieldsOf(value));
    this.#copies.add(copy);
    return copy;
  }

  #appended(list: unknown, items: unknown): unknown {
    if (!Array.isArray(list) || !Array.isArray(items)) return items;
    const copy: unknown[] = this.#copies.has(list) ? list : list.slice();
    this.#copies.add(copy);
    for (const item of items) copy.push(item);
    return copy;
  }

  #merged(old: unknown, update: unknown): unknown {
    if (!isFields(update)) return update;
    const merged = this.#writable(old);
    for (const [key, value] of Object.entries(update)) merged[key] = this.#merged(merged[key], value);
    return merged;
  }
}
