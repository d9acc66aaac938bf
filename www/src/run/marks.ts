// Where runners, model calls and tool calls began and ended.

import type { Recording } from 'agentfootprint-wasm/slim';
import { isPlumbing } from './steps.js';
import { type Fields, fieldsOf, listOf, numberOf, textOf } from './values.js';

export type SpanKind = 'model' | 'tool' | 'runner';

export interface Mark {
  readonly kind: SpanKind;
  readonly isStart: boolean;
  /** What a start and its end have in common. */
  readonly key: string;
  readonly stageId: string;
  readonly time: number;
  readonly fields: Fields;
}

const EDGES = new Map<unknown, readonly [SpanKind, isStart: boolean]>([
  ['llm.start', ['model', true]],
  ['llm.end', ['model', false]],
  ['tool.start', ['tool', true]],
  ['tool.end', ['tool', false]],
  ['subflow.entry', ['runner', true]],
  ['subflow.exit', ['runner', false]],
  ['agentfootprint.stream.llm_start', ['model', true]],
  ['agentfootprint.stream.llm_end', ['model', false]],
  ['agentfootprint.stream.tool_start', ['tool', true]],
  ['agentfootprint.stream.tool_end', ['tool', false]],
]);

export function rowOf({ snapshot }: Recording, name: string): unknown {
  return listOf(snapshot?.recorders)
    .map(fieldsOf)
    .find((row) => row.name === name)?.data;
}

function markOf(type: unknown, stage: unknown, time: unknown, payload: unknown): Mark[] {
  const [kind, isStart] = EDGES.get(type) ?? [];
  if (kind === undefined || isStart === undefined) return [];
  const [fields, stageId] = [fieldsOf(payload), textOf(stage)];
  if (kind === 'runner' && (isPlumbing(stageId) || (isStart && fields.primitiveKind === undefined))) return [];
  const key = `${kind} ${stageId} ${textOf(fields.toolCallId)}`;
  return [{ kind, isStart, key, stageId, time: numberOf(time) ?? 0, fields }];
}

/**
 * The boundary row is whole, where the events are capped. But it may be lean, and after a resume it has
 * the times of the second walk. So it says what happened, and an event that was kept adds the details.
 */
export function readMarks(recording: Recording): Mark[] {
  const announced = recording.events.flatMap(({ type, meta, payload }) =>
    markOf(type, meta.runtimeStageId, meta.wallClockMs, payload),
  );
  const latest = new Map(announced.map((mark) => [`${mark.isStart} ${mark.key}`, mark]));
  const boundaries = listOf(rowOf(recording, 'BoundaryEvents')).map(fieldsOf);
  if (boundaries.length === 0) return [...latest.values()];
  return boundaries
    .flatMap((boundary) => markOf(boundary.type, boundary.runtimeStageId, boundary.ts, boundary))
    .map((mark) => latest.get(`${mark.isStart} ${mark.key}`) ?? mark);
}
