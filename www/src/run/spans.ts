// The rows of the timeline.

import type { JournalData, Recording, Usage } from 'agentfootprint-wasm/slim';
import type { Mark, SpanKind } from './marks.js';
import { parentOf, pathOf } from './steps.js';
import { fieldsOf, listOf, numberOf, textOf } from './values.js';

export interface ToolRequest {
  readonly name: string;
  readonly args: unknown;
}

export interface Span {
  readonly key: string;
  readonly kind: SpanKind;
  readonly stageId: string;
  /** The model, the tool or the runner. */
  readonly name: string;
  readonly step: number;
  readonly depth: number;
  /** Epoch milliseconds. */
  start: number;
  end: number;
  isOpen: boolean;
  failure?: string;
  /** A model call's number, as the library counts. */
  call?: number;
  usage?: Usage;
  usd?: number;
  stopReason?: string;
  /** A model's text, or a tool's result. */
  output?: unknown;
  toolRequests?: readonly ToolRequest[];
  args?: unknown;
}

export type ModelSpan = Span & { readonly call: number };

/** In tree order: a runner's spans follow it, even where runners overlapped. */
export function readSpans(marks: readonly Mark[], stepOf: ReadonlyMap<string, number>): Span[] {
  const spans = new Map<string, Span>();
  const runners = new Map<string, Span>();
  const children = new Map<Span | undefined, Span[]>([[undefined, []]]);
  for (const mark of marks) {
    const { key, kind, stageId, time, fields } = mark;
    const known = spans.get(key);
    if (!mark.isStart && known) close(known, mark);
    if (!mark.isStart || known) continue;

    let owner = parentOf(pathOf(stageId));
    while (owner !== '' && !runners.has(owner)) owner = parentOf(owner);
    const parent = runners.get(owner);
    const name = textOf(fields.model ?? fields.toolName ?? fields.subflowName);
    const [step, depth] = [stepOf.get(stageId) ?? 0, parent ? parent.depth + 1 : 0];
    const span = { key, kind, stageId, name, step, depth, start: time, end: time, isOpen: true, args: fields.args };
    spans.set(key, span);
    children.get(parent)?.push(span);
    if (kind === 'runner') {
      runners.set(pathOf(stageId), span);
      children.set(span, []);
    }
  }

  const under = (parent: Span | undefined): Span[] =>
    (children.get(parent) ?? []).flatMap((span) => {
      const inner = under(span);
      for (const { start, end } of inner)
        [span.start, span.end] = [Math.min(span.start, start), Math.max(span.end, end)];
      return [span, ...inner];
    });
  return under(undefined);
}

function close(span: Span, { time, fields }: Mark): void {
  span.end = Math.max(time, span.start);
  span.isOpen = false;
  span.output = fields.content ?? fields.result;
  if (fields.error === true) span.failure = textOf(fields.result) || 'The tool failed.';
  if (span.kind !== 'model') return;
  const { input, output } = fieldsOf(fields.usage);
  span.usage = { input: numberOf(input) ?? 0, output: numberOf(output) ?? 0 };
  span.stopReason = textOf(fields.stopReason);
}

/** Gives each runner the tokens and the cost of the model calls inside it. */
export function sumUpRunners(spans: readonly Span[]): void {
  const around: Span[] = [];
  for (const span of spans) {
    around.length = span.depth;
    if (span.kind === 'runner') around.push(span);
    if (span.kind !== 'model') continue;
    for (const runner of around) {
      const sum = (kind: 'input' | 'output'): number => (runner.usage?.[kind] ?? 0) + (span.usage?.[kind] ?? 0);
      runner.usage = { input: sum('input'), output: sum('output') };
      if (span.usd !== undefined) runner.usd = (runner.usd ?? 0) + span.usd;
    }
  }
}

/** Numbers the model calls, and adds their prices and what only the journal knows. */
export function readCalls(spans: readonly Span[], { events }: Recording, journal?: JournalData): ModelSpan[] {
  const byStage = new Map(spans.filter(({ kind }) => kind === 'model').map((span) => [span.stageId, span]));
  const addPrice = (stageId: string, usd: unknown): void => {
    const span = byStage.get(stageId);
    if (span && numberOf(usd) !== undefined) span.usd = numberOf(usd);
  };
  if (journal === undefined) {
    for (const { type, meta, payload } of events) {
      if (type === 'agentfootprint.cost.tick') addPrice(meta.runtimeStageId, fieldsOf(payload).estimatedUsd);
    }
    return [...byStage.values()].map((span, at) => Object.assign(span, { call: at + 1 }));
  }

  for (const { kind, position, runtimeStageId, outcome } of journal.entries) {
    if (kind === 'price' && position === 0) addPrice(runtimeStageId, outcome);
  }
  return journal.entries
    .filter(({ kind }) => kind === 'model')
    .flatMap(({ runtimeStageId, outcome, failure }, at) => {
      const [span, reply] = [byStage.get(runtimeStageId), fieldsOf(outcome)];
      if (span === undefined) return [];
      const toolRequests = listOf(reply.toolCalls)
        .map(fieldsOf)
        .map(({ name, args }) => ({ name: textOf(name), args }));
      const more = { call: at + 1, output: reply.content, toolRequests, failure: failure && textOf(failure.message) };
      return [Object.assign(span, more)];
    });
}
