// A recording, indexed for the viewer.

import type { JournalData, Recording } from 'agentfootprint-wasm/slim';
import { readSetup, type Setup, SETUP_ROW } from '../playground/setup.js';
import { readMarks, rowOf } from './marks.js';
import { type ModelSpan, readCalls, readSpans, type Span, sumUpRunners } from './spans.js';
import { isWithin, parentOf, pathOf, readSteps, type Step } from './steps.js';
import { type Fields, fieldsOf, isFields, listOf, numberOf, textOf } from './values.js';

export type Status = 'answered' | 'failed' | 'stopped' | 'paused' | 'unfinished';

export interface Run {
  readonly recording: Recording;
  /** Recordings of other libraries have none. */
  readonly journal?: JournalData;
  /** What the playground built the runner from, if it did. */
  readonly setup?: Setup;
  readonly question: string;
  readonly status: Status;
  /** The answer, or why there is none. */
  readonly ending: string;
  readonly steps: readonly Step[];
  readonly stepOf: ReadonlyMap<string, number>;
  /** The steps of each node of the chart, by its path. */
  readonly visits: ReadonlyMap<string, readonly number[]>;
  readonly spans: readonly Span[];
  readonly calls: readonly ModelSpan[];
  readonly start: number;
  readonly totals: Totals;
}

export interface Totals {
  readonly ms: number;
  readonly calls: number;
  readonly tools: number;
  readonly input: number;
  readonly output: number;
  /** Absent if the run had no prices. */
  readonly usd?: number;
}

export function readRun(recording: Recording): Run {
  const row = rowOf(recording, 'Journal');
  const journal = isFields(row) ? (row as JournalData) : undefined;
  const marks = readMarks(recording);
  const announced = recording.snapshot ? [] : recording.events.map(({ meta }) => textOf(meta.runtimeStageId));
  const steps = readSteps(recording, [...marks.map(({ stageId }) => stageId), ...announced]);
  const stepOf = new Map(steps.map(({ id }, at) => [id, at]));
  const visits = new Map(steps.map(({ path }) => [path, [] as number[]]));
  steps.forEach(({ path }, at) => visits.get(path)?.push(at));
  const spans = readSpans(marks, stepOf);
  const calls = readCalls(spans, recording, journal);
  sumUpRunners(spans);

  const boundaries = listOf(rowOf(recording, 'BoundaryEvents')).map(fieldsOf);
  const times = [...marks.map(({ time }) => time), ...[0, -1].flatMap((at) => numberOf(boundaries.at(at)?.ts) ?? [])];
  const start = times.reduce((a, b) => Math.min(a, b), times[0] ?? 0);
  const end = times.reduce((a, b) => Math.max(a, b), start);
  const sum = (of: (call: Span) => number | undefined): number => calls.reduce((all, call) => all + (of(call) ?? 0), 0);
  const totals = {
    ms: end - start,
    calls: calls.length,
    tools: spans.filter(({ kind }) => kind === 'tool').length,
    input: sum(({ usage }) => usage?.input),
    output: sum(({ usage }) => usage?.output),
    usd: calls.some(({ usd }) => usd !== undefined) ? sum(({ usd }) => usd) : undefined,
  };
  const exchange = journal ? journalledExchange(journal) : announcedExchange(recording, boundaries);
  const setup = readSetup(rowOf(recording, SETUP_ROW));
  return { recording, journal, setup, ...exchange, steps, stepOf, visits, spans, calls, start, totals };
}

type Exchange = Pick<Run, 'question' | 'status' | 'ending'>;

const UNFINISHED = { status: 'unfinished', ending: 'The recording ends before the run does.' } as const;
const STATUS_BY_CODE = new Map<string, Status>([
  ['ERR_PAUSED', 'paused'],
  ['ERR_RUN_ABORTED', 'stopped'],
]);

function journalledExchange({ input, output, failure }: JournalData): Exchange {
  const question = textOf(input.message);
  if (failure)
    return { question, status: STATUS_BY_CODE.get(failure.code) ?? 'failed', ending: textOf(failure.message) };
  return output === undefined ? { question, ...UNFINISHED } : { question, status: 'answered', ending: textOf(output) };
}

function announcedExchange({ events }: Recording, boundaries: readonly Fields[]): Exchange {
  const last = (name: string): Fields =>
    fieldsOf(events.findLast(({ type }) => type === `agentfootprint.${name}`)?.payload);
  const payloadOf = (type: string): unknown => boundaries.findLast((boundary) => boundary.type === type)?.payload;
  const question = textOf(fieldsOf(payloadOf('run.entry')).message ?? last('agent.turn_start').userPrompt);
  const exit = payloadOf('run.exit');
  const failure = fieldsOf(exit).error ?? (exit === undefined ? last('error.fatal').error : undefined);
  if (failure !== undefined) return { question, status: 'failed', ending: textOf(failure) };
  const answer = typeof exit === 'string' ? exit : (last('agent.turn_end').finalContent ?? exit);
  return answer === undefined ? { question, ...UNFINISHED } : { question, status: 'answered', ending: textOf(answer) };
}

/** The path of the runner that made a model call. */
export const ownerOf = ({ stageId }: Span): string => parentOf(pathOf(stageId));

/** The model call that a step prepares, makes or follows. */
export function callAt({ steps, calls }: Run, at: number): ModelSpan | undefined {
  const step = steps[at];
  if (step === undefined) return calls.at(-1);
  const isRelated = (call: Span): boolean => isWithin(step.path, ownerOf(call)) || isWithin(call.stageId, step.path);
  const next = (): ModelSpan | undefined => calls.find((call) => call.step >= at && isRelated(call));
  const last = (): ModelSpan | undefined => calls.findLast((call) => call.step <= at && isRelated(call));
  const looksAhead = step.kind === 'context' || step.kind === 'runner' || /(^|\/)seed$/.test(step.path);
  return (
    (looksAhead ? (next() ?? last()) : (last() ?? next())) ?? calls.findLast((call) => call.step <= at) ?? calls[0]
  );
}

/** The same runner's call before this one. */
export function previousCall({ calls }: Run, call: ModelSpan): ModelSpan | undefined {
  const owner = ownerOf(call);
  return calls.findLast((other) => other.call < call.call && ownerOf(other) === owner);
}
