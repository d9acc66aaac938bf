// The stages that a run executed, in the order in which they began.

import type { Commit, Recording, StructureNode } from 'agentfootprint-wasm/slim';
import { textOf } from './values.js';

export type StageKind = 'model' | 'tool' | 'context' | 'runner' | 'flow';

/** The commits of the run itself, or of one execution of a subflow. */
export interface CommitLog {
  readonly subflow?: string;
  readonly initialState: Readonly<Record<string, unknown>>;
  readonly commits: readonly Commit[];
}

export interface Step {
  /** Its `runtimeStageId`. */
  readonly id: string;
  /** Its node in the chart, after the subflows around that. */
  readonly path: string;
  readonly name: string;
  readonly description: string;
  readonly kind: StageKind;
  readonly log?: CommitLog;
  /** How many commits of the log have been made once it has ended. */
  readonly commitCount: number;
}

export const pathOf = (stageId: string): string => stageId.replace(/#\d+$/, '');
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const joinPath = (parent: string, id: string): string => (parent === '' ? id : `${parent}/${id}`);
export const isWithin = (path: string, parent: string): boolean => parent === '' || path.startsWith(`${parent}/`);
export const orderOf = (stageId: string): number => Number(stageId.slice(stageId.lastIndexOf('#') + 1));

const CONTEXT_STAGE = /(^|\/)(context|sf-(injection-engine|system-prompt|messages|tools|memory-read-[^/]*))(\/|$)/;
const RUNNER_DESCRIPTION = /^[A-Z]\w+:/;

/** Ids that start with `sf-` are the library's own. */
export const isPlumbing = (path: string): boolean => /(^|\/)sf-[^/]*$/.test(path);

export function kindOf(path: string, node: StructureNode | undefined): StageKind {
  if (/(^|\/)(call-llm|merge-llm|sf-llm-call)$/.test(path)) return 'model';
  if (/(^|\/)tool-calls$/.test(path)) return 'tool';
  if (CONTEXT_STAGE.test(path)) return 'context';
  return !isPlumbing(path) && RUNNER_DESCRIPTION.test(textOf(node?.subflowStructure?.description)) ? 'runner' : 'flow';
}

/** The nodes of one chart, without those of its subflows. */
export function nodesOf(first: StructureNode | undefined): StructureNode[] {
  const nodes: StructureNode[] = [];
  for (let node = first; node && !node.isLoopReference; node = node.next) {
    nodes.push(node, ...(node.children ?? []).flatMap(nodesOf));
  }
  return nodes;
}

export function nodesByPath(structure: StructureNode): Map<string, StructureNode> {
  const nodes = new Map<string, StructureNode>();
  const add = (first: StructureNode | undefined, parent: string): void => {
    for (const node of nodesOf(first)) {
      nodes.set(joinPath(parent, node.id), node);
      add(node.subflowStructure, joinPath(parent, node.id));
    }
  };
  add(structure, '');
  return nodes;
}

/** A stage that has not committed, because it failed or was still going, is known only from `otherStageIds`. */
export function readSteps({ snapshot, structure }: Recording, otherStageIds: Iterable<string>): Step[] {
  const nodes = nodesByPath(structure);
  const stages = new Map<string, Omit<Step, 'id' | 'commitCount'>>();
  const steps = new Map<string, Step>();
  const add = (id: string, log?: CommitLog, commitCount = 0): void => {
    const path = pathOf(id);
    let stage = stages.get(path);
    if (stage === undefined) {
      const node = nodes.get(path);
      const name = textOf(node?.name) || path;
      stages.set(path, (stage = { path, name, description: textOf(node?.description), kind: kindOf(path, node) }));
    }
    steps.set(id, { ...stage, id, log, commitCount });
  };

  const logs: CommitLog[] = snapshot ? [{ initialState: snapshot.initialState, commits: snapshot.commitLog }] : [];
  for (const [id, { subflowName, treeContext }] of Object.entries(snapshot?.subflowResults ?? {})) {
    // Without `#`, it is the latest execution again.
    if (id.includes('#'))
      logs.push({ subflow: textOf(subflowName), initialState: treeContext.initialState, commits: treeContext.history });
  }
  for (const log of logs) {
    log.commits.forEach(({ runtimeStageId }, at) => runtimeStageId && add(runtimeStageId, log, at + 1));
  }
  for (const id of otherStageIds) if (!steps.has(id) && nodes.has(pathOf(id))) add(id);
  return [...steps.values()].sort((a, b) => orderOf(a.id) - orderOf(b.id));
}

/** How many of these ascending numbers are at most `limit`. */
export function countUpTo(numbers: readonly number[], limit: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
