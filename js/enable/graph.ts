// A run's boundaries as a graph of its steps.

import type { Usage } from '../generated/types.js';
import type { BoundaryEvent } from '../observe/boundaries.js';

/** A nested runner, a model call after a message or after tools, or a tool call. It holds no content. */
export interface StepNode {
  readonly id: string;
  readonly kind: 'subflow' | 'user->llm' | 'tool->llm' | 'llm->tool';
  /** The name of the step, the model or the tool. */
  readonly label: string;
  readonly runtimeStageId: string;
  /** It starts with `__root__`. */
  readonly subflowPath: readonly string[];
  readonly startOffsetMs: number;
  /** Absent unless the step has ended. */
  readonly endOffsetMs?: number;
  /** A finished model call's tokens. */
  readonly usage?: Usage;
}

/** `to` began after `from` had ended, or is the first step inside it. */
export interface StepEdge {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  readonly kind: 'next';
}

/** The steps of one run so far. */
export interface StepGraph {
  /** Absent before any run. */
  readonly runId?: string;
  readonly nodes: readonly StepNode[];
  readonly edges: readonly StepEdge[];
  /** The latest step that is still going. */
  readonly activeNodeId?: string;
}

/** The fields that are read, of whichever boundary has them. */
type Mark = Pick<BoundaryEvent, 'type' | 'runtimeStageId' | 'subflowPath' | 'ts'> &
  Partial<Record<'primitiveKind' | 'subflowName' | 'model' | 'toolName' | 'toolCallId' | 'actorArrow', string>> & {
    readonly usage?: Usage;
  };

/** The steps of one runner. Steps that overlap share `from`, and the next follows all that are `done`. */
interface Lane {
  from: string[];
  done: string[];
}

export function graphOf(boundaries: readonly Mark[], runId: string | undefined): StepGraph {
  const [nodes, edges]: [StepNode[], StepEdge[]] = [[], []];
  const [open, lanes] = [new Map<string, StepNode>(), new Map<string, Lane>()];
  const laneOf = (path: readonly string[]): Lane => {
    const key = path.filter((id) => !id.startsWith('sf-')).join('/');
    return lanes.get(key) ?? (lanes.set(key, { from: [], done: [] }).get(key) as Lane);
  };
  for (const mark of boundaries) {
    const { type, runtimeStageId, subflowPath, primitiveKind, toolCallId, usage } = mark;
    if (type === 'run.exit') open.clear();
    if (!primitiveKind && !/^(llm|tool)/.test(type)) continue;
    const id = runtimeStageId + (toolCallId ? `:${toolCallId}` : '');
    const offsetMs = mark.ts - (boundaries[0] as Mark).ts;
    const [lane, inner] = [laneOf(primitiveKind ? subflowPath.slice(0, -1) : subflowPath), laneOf(subflowPath)];
    if (/start|entry/.test(type)) {
      if (lane.done.length > 0) lane.from = lane.done.splice(0);
      for (const from of lane.from) edges.push({ id: `${from}>${id}`, from, to: id, kind: 'next' });
      if (primitiveKind) inner.from = [id];
      const kind = (
        primitiveKind ? 'subflow' : (mark.actorArrow?.replace('→', '->') ?? 'llm->tool')
      ) as StepNode['kind'];
      const label = (mark.subflowName ?? mark.model ?? mark.toolName) as string;
      const node = { id, kind, label, runtimeStageId, subflowPath, startOffsetMs: offsetMs };
      nodes.push(node);
      open.set(id, node);
    } else if (open.has(id)) {
      Object.assign(open.get(id) as StepNode, { endOffsetMs: offsetMs }, usage && { usage });
      open.delete(id);
      lane.done.push(...(primitiveKind && inner.done.length > 0 ? inner.done.splice(0) : [id]));
    }
  }
  return { runId, nodes, edges, activeNodeId: [...open.keys()].pop() };
}
