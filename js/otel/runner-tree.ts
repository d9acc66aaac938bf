// The runners inside a runner, by the ids that events give their subflows.

import { isObject } from '../check.js';
import { Catalog, type RunnerLike } from '../runner/catalog.js';
import { type Runner, RunnerBase } from '../runner/runner.js';

export interface RunnerNode {
  /** Absent for a runner of the user's own. */
  readonly runner: Runner | undefined;
  /** Set if it is its parent's tool. */
  readonly toolName?: string;
  readonly children: ReadonlyMap<string, RunnerNode>;
}

/** Remembers which runner each definition is of. */
class Census extends Catalog {
  readonly runners = new Map<number, RunnerLike>();

  override placeOf(runner: RunnerLike): number {
    const place = super.placeOf(runner);
    this.runners.set(place, runner);
    return place;
  }
}

export function runnerTree(root: Runner): RunnerNode {
  const census = new Census();
  census.placeOf(root);
  const nodes: RunnerNode[] = [];
  // Children come before their parents.
  census.definitions.forEach((definition, place) => {
    const children = new Map<string, RunnerNode>();
    for (const { id, name, runner } of mountsIn(definition)) {
      const child = nodes[runner] as RunnerNode;
      if ('agent' in definition) children.set(`tool-${name}`, { ...child, toolName: name });
      else children.set('sequence' in definition ? `step-${id}` : id, child);
    }
    const runner = census.runners.get(place);
    nodes.push({ runner: runner instanceof RunnerBase ? runner : undefined, children });
  });
  return nodes.at(-1) as RunnerNode;
}

/** Each place where a definition names another, with the nearest id around it. */
function mountsIn(value: unknown, outerId = ''): { id: string; name: string; runner: number }[] {
  if (Array.isArray(value)) return value.flatMap((item) => mountsIn(item, outerId));
  if (!isObject(value)) return [];
  const id = typeof value.id === 'string' ? value.id : outerId;
  if (typeof value.runner === 'number') return [{ id, name: String(value.name), runner: value.runner }];
  return Object.values(value).flatMap((field) => mountsIn(field, id));
}
