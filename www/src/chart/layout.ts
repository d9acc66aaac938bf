// One level of a chart as boxes and lines.

import { graphlib, layout } from '@dagrejs/dagre';
import type { StructureNode } from 'agentfootprint-wasm/slim';
import { nodesOf } from '../run/steps.js';

export const BOX = { width: 146, height: 32 };
const GAP = { across: 8, down: 26 };
const TURN = 6;

export interface Box {
  readonly node: StructureNode;
  /** Its centre. */
  readonly x: number;
  readonly y: number;
}

export interface Link {
  readonly from: string;
  readonly to: string;
  readonly isBack: boolean;
}

export interface Layout {
  readonly boxes: readonly Box[];
  readonly lines: readonly (Link & { readonly path: string })[];
}

/** Links the chain that starts at `first`, and gives the nodes from which it is left. */
function link(first: StructureNode, links: Link[]): string[] {
  let ends: string[] = [];
  for (let node: StructureNode | undefined = first; node && !node.isLoopReference; node = node.next) {
    const { id, children = [], loopTarget } = node;
    for (const from of ends) links.push({ from, to: id, isBack: false });
    for (const child of children) links.push({ from: id, to: child.id, isBack: false });
    ends = children.length > 0 ? children.flatMap((child) => link(child, links)) : [id];
    if (loopTarget !== undefined) links.push({ from: id, to: loopTarget, isBack: true });
    if (node.next?.isLoopReference) return [];
  }
  return ends;
}

export function layOut(first: StructureNode): Layout {
  const [nodes, links] = [nodesOf(first), [] as Link[]];
  link(first, links);
  // Numbers stand for the ids, which could be `__proto__`.
  const keys = new Map(nodes.map(({ id }, at) => [id, `n${at}`]));
  const graph = new graphlib.Graph().setGraph({ nodesep: GAP.across, ranksep: GAP.down });
  for (const key of keys.values()) graph.setNode(key, { ...BOX });
  for (const { from, to, isBack } of links) if (!isBack) graph.setEdge(keys.get(from) ?? '', keys.get(to) ?? '', {});
  layout(graph, { disableOptimalOrderHeuristic: true });

  const boxes = new Map(
    nodes.map((node) => {
      const { x, y } = graph.node(keys.get(node.id) ?? '') as Box;
      return [node.id, { node, x, y }];
    }),
  );
  const lines = links.flatMap((line) => {
    const [from, to] = [boxes.get(line.from), boxes.get(line.to)];
    return from && to ? [{ ...line, path: line.isBack ? backPath(from, to) : forwardPath(from, to) }] : [];
  });
  return { boxes: [...boxes.values()], lines };
}

function forwardPath(from: Box, to: Box): string {
  const [top, bottom] = [from.y + BOX.height / 2, to.y - BOX.height / 2];
  if (Math.abs(to.x - from.x) < 2 * TURN) return `M${from.x} ${top}L${to.x} ${bottom}`;
  const [middle, turn] = [bottom - GAP.down / 2, Math.sign(to.x - from.x) * TURN];
  return `M${from.x} ${top}V${middle - TURN}q0 ${TURN} ${turn} ${TURN}H${to.x - turn}q${turn} 0 ${turn} ${TURN}V${bottom}`;
}

/** Out of the bottom, up the left margin, and into the target's side with an arrowhead. */
function backPath(from: Box, to: Box): string {
  const [rail, below] = [-14, from.y + BOX.height / 2];
  const out = `M${from.x} ${below}v4q0 ${TURN} ${-TURN} ${TURN}H${rail + TURN}q${-TURN} 0 ${-TURN} ${-TURN}`;
  return `${out}V${to.y + TURN}q0 ${-TURN} ${TURN} ${-TURN}H${to.x - BOX.width / 2 - 1}m-5 -4l5 4l-5 4`;
}
