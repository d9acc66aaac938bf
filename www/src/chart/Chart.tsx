// A runner's chart, one level at a time, with the path that the run took.

import {
  BaseEdge,
  Controls,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useStore,
} from '@xyflow/react';
import type { StructureNode } from 'agentfootprint-wasm/slim';
import { useEffect, useMemo, useState } from 'react';
import { countUpTo, joinPath, kindOf, nodesByPath, type StageKind } from '../run/steps.js';
import { textOf } from '../run/values.js';
import { Icon, KIND_ICONS } from '../ui/Icon.js';
import { BOX, layOut, type Link } from './layout.js';

interface Props {
  readonly structure: StructureNode;
  /** The steps at which each node ran, by its path. */
  readonly visits: ReadonlyMap<string, readonly number[]>;
  readonly cursor: number;
  /** The paths of the stages to light up. A subflow that holds one lights up too. */
  readonly active: readonly string[];
  readonly onPick?: (path: string) => void;
}

type Progress = 'reached' | 'ahead' | 'untaken';

type StageNode = Node<{
  name: string;
  description: string;
  kind: StageKind;
  progress: Progress;
  count: number;
  isActive: boolean;
  onPick?: () => void;
  onOpen?: () => void;
}>;

function Stage({ data: { name, description, kind, progress, count, isActive, onPick, onOpen } }: NodeProps<StageNode>) {
  const label = (
    <>
      <Icon name={KIND_ICONS[kind]} />
      <span className="clip">{name}</span>
    </>
  );
  return (
    <div className={`stage ${progress} kind-${kind}`} aria-current={isActive ? 'step' : undefined} title={description}>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {onPick && progress !== 'untaken' ? (
        <button className="stage-name" onClick={onPick}>
          {label}
        </button>
      ) : (
        <span className="stage-name">{label}</span>
      )}
      {count > 1 && <span className="stage-count">×{count}</span>}
      {onOpen && (
        <button className="stage-open" aria-label={`Open ${name}`} title={`Open ${name}`} onClick={onOpen}>
          <Icon name="right" />
        </button>
      )}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </div>
  );
}

const Line = ({ data }: EdgeProps<Edge<{ path: string }>>) => <BaseEdge path={data?.path ?? ''} interactionWidth={0} />;

const [NODE_TYPES, EDGE_TYPES] = [{ stage: Stage }, { line: Line }];
const FIT = { padding: '24px', maxZoom: 1.05 } as const;

function FitOnResize() {
  const { fitView } = useReactFlow();
  const size = useStore(({ width, height }) => `${width} ${height}`);
  useEffect(() => void fitView(FIT), [fitView, size]);
  return null;
}

export function Chart({ structure, visits, cursor, active, onPick }: Props) {
  const [level, setLevel] = useState('');
  const byPath = useMemo(() => nodesByPath(structure), [structure]);
  const { boxes, lines } = useMemo(
    () => layOut(byPath.get(level)?.subflowStructure ?? structure),
    [byPath, level, structure],
  );

  const stepsOf = (id: string): readonly number[] => visits.get(joinPath(level, id)) ?? [];
  const progressAt = (step: number | undefined): Progress =>
    step === undefined ? 'untaken' : step <= cursor ? 'reached' : 'ahead';
  const firstUse = ({ from, to }: Link): number | undefined =>
    stepsOf(to)[countUpTo(stepsOf(to), stepsOf(from)[0] ?? Infinity)];

  const nodes = boxes.map(({ node, x, y }): StageNode => {
    const path = joinPath(level, node.id);
    const data = {
      name: textOf(node.name),
      description: [node.name, node.description].map(textOf).filter(Boolean).join(': '),
      kind: kindOf(path, node),
      progress: progressAt(stepsOf(node.id)[0]),
      count: countUpTo(stepsOf(node.id), cursor),
      isActive: active.some((stage) => `${stage}/`.startsWith(`${path}/`)),
      onPick: onPick && (() => onPick(path)),
      onOpen: node.subflowStructure && (() => setLevel(path)),
    };
    const position = { x: x - BOX.width / 2, y: y - BOX.height / 2 };
    return { id: node.id, type: 'stage', position, ...BOX, measured: BOX, data };
  });
  // Lines share stretches, so those that were taken are drawn last.
  const edges = lines
    .map((line, at) => ({ line, at, className: progressAt(firstUse(line)) }))
    .sort((a, b) => Number(a.className === 'reached') - Number(b.className === 'reached'))
    .map(({ line: { from, to, path }, at, className }) => {
      return { id: String(at), type: 'line', source: from, target: to, className, data: { path } };
    });
  const trail = level.split('/').flatMap((_, at, ids) => (level === '' ? [] : ids.slice(0, at + 1).join('/')));

  return (
    <section className="chart" aria-label="Chart">
      <nav className="pane-head crumbs" aria-label="Chart level">
        {['', ...trail].map((path) => (
          <button key={path} aria-current={path === level} onClick={() => setLevel(path)}>
            {path === '' ? 'Chart' : textOf(byPath.get(path)?.name)}
          </button>
        ))}
      </nav>
      <div className="chart-canvas">
        <ReactFlow
          key={level}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          fitView
          fitViewOptions={FIT}
          minZoom={0.1}
          nodesDraggable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnScroll={false}
          zoomOnDoubleClick={false}
          preventScrolling={false}
          // On a touch screen a drag has to scroll the page. Two fingers still move the chart.
          panOnDrag={!matchMedia('(pointer: coarse)').matches}
          disableKeyboardA11y
        >
          <Controls showInteractive={false} fitViewOptions={FIT} position="top-right" />
          <FitOnResize />
        </ReactFlow>
      </div>
    </section>
  );
}
