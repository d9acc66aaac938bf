// What the builders of compositions share.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { ChildDefinition, Identity, RunnerDefinition } from '../generated/types.js';
import type { Catalog, RunnerLike } from '../runner/catalog.js';
import { type Blueprint, RUNNER_RULES, type RunnerOptions } from '../runner/runner.js';

export interface Child {
  readonly id: string;
  readonly name?: string;
  readonly runner: RunnerLike;
  readonly function?: (argument: never) => unknown;
  readonly required?: boolean;
}

export const runnerRule: is.Rule = [(value) => is.has(value, 'run'), 'a built runner, or an object with a run method'];

/** An id becomes part of stage ids and journal paths, which these characters separate. */
export const stageIdRule: is.Rule = [
  (value) => typeof value === 'string' && /^(?!sf-)[^/#@[\]]+$/.test(value) && value.trim() !== '',
  "a non-blank string without / # @ [ or ] that does not start with 'sf-'",
];

export function checkedOptions(kind: string, options: RunnerOptions): RunnerOptions {
  is.checkOptions(`${kind}.create()`, options, RUNNER_RULES);
  return { ...options };
}

export function addChild(children: Map<string, Child>, method: string, child: Child): void {
  is.check(`${method}: the id`, child.id, stageIdRule);
  is.checkFields(
    `${method} '${child.id}'`,
    child,
    { name: is.text, runner: runnerRule, required: is.boolean },
    'runner',
  );
  if (children.has(child.id)) throw invalidArgument(`Duplicate: ${method} has the id '${child.id}' already.`);
  children.set(child.id, child);
}

export function describeChild(
  { id, name = id, runner, function: callback, required }: Child,
  catalog: Catalog,
): ChildDefinition {
  return { id, name, runner: catalog.placeOf(runner), function: catalog.addOptional(callback), required };
}

/** The core takes only `true` for yes, and JavaScript takes any truthy value. */
export function asPredicate<T>(predicate: (argument: T) => unknown): (argument: T) => Promise<boolean> {
  return async (argument) => Boolean(await predicate(argument));
}

export function blueprintOf(
  kind: string,
  options: RunnerOptions,
  children: readonly Child[],
  describe: (identity: Identity, catalog: Catalog) => RunnerDefinition,
): Blueprint {
  const { id = kind.toLowerCase(), name = kind, groupTranslator } = options;
  const members = children.map((child) => ({ memberId: child.id, runner: child.runner }));
  return { kind, id, name, groupTranslator, members, describe: (catalog) => describe({ id, name }, catalog) };
}
