// Running the draft, and what the page shows of it meanwhile.

import {
  type AgentfootprintEvent,
  type CheckInDecision,
  type CheckInRequest,
  isPaused,
  recordRun,
  type Runner,
  type StructureNode,
} from 'agentfootprint-wasm/slim';
import { parentOf, pathOf } from '../run/steps.js';
import { messageOf, textOf } from '../run/values.js';
import { Observable } from '../store/observable.js';
import { addRun, type OpenRun } from '../store/runs.js';
import type { Draft } from './draft.js';
import { connect, endpoint, pricesOf, secretsOf } from './endpoint.js';
import { buildRunner } from './runner.js';
import { SCRIPTED_MODEL, SCRIPTED_PRICES, scriptedModel } from './scripted-model.js';
import { type Setup, SETUP_ROW } from './setup.js';

/** A model's reply or a tool call, as it arrives. */
export interface Line {
  readonly key: string;
  readonly kind: 'model' | 'tool';
  readonly title: string;
  readonly text: string;
  readonly isDone: boolean;
}

export interface LiveRun {
  readonly structure?: StructureNode;
  /** The paths of the stages that have begun, in order, and of those that have not ended. */
  readonly begun: readonly string[];
  readonly active: readonly string[];
  readonly lines: readonly Line[];
  readonly approval?: { readonly request: CheckInRequest; readonly decide: (decision: CheckInDecision) => void };
  /** There while it runs. */
  readonly stop?: () => void;
  readonly saved?: OpenRun;
  /** Why there is no recording. */
  readonly problem?: string;
}

export const liveRun = new Observable<LiveRun | undefined>(undefined);

function update(change: (live: LiveRun) => Partial<LiveRun>): void {
  const live = liveRun.get();
  if (live) liveRun.set({ ...live, ...change(live) });
}

export async function startRun(draft: Draft): Promise<void> {
  if (liveRun.get()?.stop) return;
  const controller = new AbortController();
  liveRun.set({ begun: [], active: [], lines: [], stop: () => controller.abort() });
  try {
    const saved = await runAndStore(draft, controller.signal);
    update(() => ({ saved }));
  } catch (error) {
    update(() => ({ problem: messageOf(error) }));
  }
  update(() => ({ active: [], stop: undefined, approval: undefined }));
}

async function runAndStore(draft: Draft, signal: AbortSignal): Promise<OpenRun> {
  if (draft.question.trim() === '') throw new Error('Write a message for the agent.');
  const own = endpoint.get();
  if (!draft.isScripted && own.model.trim() === '') throw new Error('Name the model to ask.');
  const provider = draft.isScripted ? scriptedModel('run') : connect(own);
  const setup: Setup = draft.isScripted
    ? { ...draft, model: SCRIPTED_MODEL, prices: SCRIPTED_PRICES }
    : { ...draft, model: own.model.trim(), prices: pricesOf(own) };
  const runner = await buildRunner(setup, provider);
  show(runner);
  runner.attach({ id: 'playground', toSnapshot: () => ({ name: SETUP_ROW, data: setup }) });
  const recorder = recordRun(runner, { redact: draft.isScripted ? [] : secretsOf(own) });
  let label = setup.scenario;
  runner.on(
    'agentfootprint.checkin.decision',
    ({ payload }) => (label += payload.approved ? ', approved' : ', declined'),
  );
  try {
    await runToEnd(runner, setup.question, signal);
  } catch (error) {
    // A run that began has its failure in the recording, which is worth keeping.
    if (recorder.eventCount === 0) throw error;
  }
  const bytes = new Uint8Array(recorder.pack());
  recorder.discard();
  return addRun(bytes, { origin: 'playground', label });
}

async function runToEnd(runner: Runner, question: string, signal: AbortSignal): Promise<void> {
  let outcome = await runner.run(question, { signal });
  while (isPaused(outcome) && outcome.checkIn) {
    const { checkIn: request, checkpoint, pauses } = outcome;
    const decision = await new Promise<CheckInDecision | undefined>((decide) => {
      signal.addEventListener('abort', () => decide(undefined));
      update(() => ({ approval: { request, decide }, active: pauses.map(({ stageId }) => stageId) }));
    });
    if (decision === undefined) return;
    update(() => ({ approval: undefined }));
    outcome = await runner.resume(checkpoint, decision, { signal });
  }
}

function show(runner: Runner): void {
  update(() => ({ structure: runner.getSpec().buildTimeStructure }));
  runner.on('*', (event) => update(({ lines }) => ({ lines: withEvent(lines, event) })));
  runner.attach({
    id: 'chart',
    onStageStart({ runtimeStageId }) {
      const path = pathOf(runtimeStageId);
      update(({ begun, active }) => ({ begun: [...begun, path], active: [...active, path] }));
    },
    onStageEnd({ runtimeStageId }) {
      update(({ active }) => ({ active: active.filter((path) => path !== pathOf(runtimeStageId)) }));
    },
  });
}

function withEvent(lines: readonly Line[], { type, payload, meta }: AgentfootprintEvent): readonly Line[] {
  const stage = meta.runtimeStageId;
  const edit = (key: string, change: (line: Line) => Partial<Line>): Line[] =>
    lines.map((line) => (line.key === key ? { ...line, ...change(line) } : line));
  switch (type) {
    case 'agentfootprint.stream.llm_start': {
      const title = [parentOf(stage), payload.model].filter(Boolean).join(' · ');
      return [...lines, { key: stage, kind: 'model', title, text: '', isDone: false }];
    }
    case 'agentfootprint.stream.token':
      return edit(stage, ({ text }) => ({ text: text + payload.content }));
    case 'agentfootprint.stream.llm_end':
      return edit(stage, () => ({ text: payload.content, isDone: true }));
    case 'agentfootprint.stream.tool_start': {
      const title = `${payload.toolName}(${JSON.stringify(payload.args)})`;
      return [...lines, { key: `${stage} ${payload.toolCallId}`, kind: 'tool', title, text: '', isDone: false }];
    }
    case 'agentfootprint.stream.tool_end':
      return edit(`${stage} ${payload.toolCallId}`, () => ({ text: textOf(payload.result), isDone: true }));
    default:
      return lines;
  }
}
