// The recorders that are attached to a runner.

import * as is from '../check.js';
import type { EmitEvent, Hook, RunEvent, StageEvent } from '../generated/types.js';
import type { Task } from '../host/task.js';
import { contain, messageOf } from '../host/values.js';
import { NativeRecorder } from './native.js';

type At<More = unknown> = Readonly<StageEvent & More>;
type Subflow = At<{ subflowId: string; name: string; payload?: unknown }>;

/** A recorder of your own: an id, and any of the hooks. What a hook throws is ignored. */
export interface CombinedRecorder {
  /** Attaching it replaces a recorder that has the same. */
  readonly id: string;
  /** The run began. `payload` is its input. */
  onRunStart?(event: RunEvent): unknown;
  /** The run answered. `payload` is its output. */
  onRunEnd?(event: RunEvent): unknown;
  /** The run failed. `message` says why. */
  onRunFailed?(event: RunEvent): unknown;
  /** The run paused. `payload` is the question. */
  onPause?(event: RunEvent): unknown;
  /** A paused run goes on. `payload` is the answer. */
  onResume?(event: RunEvent): unknown;
  /** A stage began. */
  onStageStart?(event: At): unknown;
  /** A stage ended without an error. Its commit follows. */
  onStageEnd?(event: At): unknown;
  /** A stage ended without an error, and has committed. */
  onStageExecuted?(event: At<{ description?: string }>): unknown;
  /** A stage read a key of the state. */
  onRead?(event: At<{ key: string; value: unknown }>): unknown;
  /** A stage wrote a key of the state. It is called when the stage ends. */
  onWrite?(event: At<{ key: string; value: unknown }>): unknown;
  /** A stage's writes were committed. */
  onCommit?(event: At<{ mutations: readonly { key: string; value: unknown }[] }>): unknown;
  /** The run went straight on from one stage to the next. */
  onNext?(event: At<{ from: string; to: string }>): unknown;
  /** A decider chose a branch. */
  onDecision?(event: At<{ decider: string; chosen: string }>): unknown;
  /** A fork began its branches. */
  onFork?(event: At<{ parent: string; children: readonly string[] }>): unknown;
  /** The branches of a fork were selected. `onFork` follows. */
  onSelected?(event: At<{ parent: string; selected: readonly string[] }>): unknown;
  /** A subflow began. `payload` is its input. */
  onSubflowEntry?(event: Subflow): unknown;
  /** A subflow ended. `payload` is its output. */
  onSubflowExit?(event: Subflow): unknown;
  /** The run went back to the stage `target`. */
  onLoop?(event: At<{ target: string; iteration: number }>): unknown;
  /** A stage ended its chart. */
  onBreak?(event: At): unknown;
  /** A stage failed. */
  onError?(event: At<{ message: string }>): unknown;
  /** Every event of the run. */
  onEmit?(event: EmitEvent): unknown;
  /** Called before a run, unless another is in flight. */
  clear?(): unknown;
  /** Becomes a row of `snapshot.recorders`, except for a run that overlapped another, whose data it could hold. */
  toSnapshot?(): { readonly name: string; readonly description?: string; readonly data: unknown };
}

const HOOKS: readonly Hook[] = [
  'onRunStart',
  'onRunEnd',
  'onRunFailed',
  'onPause',
  'onResume',
  'onStageStart',
  'onStageEnd',
  'onStageExecuted',
  'onRead',
  'onWrite',
  'onCommit',
  'onNext',
  'onDecision',
  'onFork',
  'onSelected',
  'onSubflowEntry',
  'onSubflowExit',
  'onLoop',
  'onBreak',
  'onError',
  'onEmit',
];

export function checkRecorder(recorder: CombinedRecorder): void {
  is.checkFields('A recorder', recorder, { id: is.text }, 'id');
}

/** @internal */
export class Attachments {
  /** The `recordRun`s of the runner. They have no id, so any number can be there. */
  readonly recordings = new Set<NativeRecorder>();
  readonly #attached = new Map<string, CombinedRecorder>();
  readonly #inFlight = new Set<Watchers>();

  attach(recorder: CombinedRecorder): () => void {
    checkRecorder(recorder);
    const { id } = recorder;
    this.#attached.set(id, recorder);
    return () => void (this.#attached.get(id) === recorder && this.#attached.delete(id));
  }

  /** The recorders as they are now, for a run that is about to begin. */
  forRun(): Watchers | undefined {
    if (this.#attached.size + this.recordings.size === 0) return undefined;
    return new Watchers([...this.recordings, ...this.#attached.values()], this.#inFlight);
  }

  /** Brings the rows of the user's recorders up to date in each run that is still going. */
  refreshRows(): void {
    for (const watchers of this.#inFlight) watchers.conclude();
  }

  emit(name: string, payload: object): void {
    if (this.recordings.size === 0) return;
    const json = is.toJson('emit(): `payload`', payload);
    for (const recording of this.recordings) recording.takeEmitted(name, json);
  }
}

/** @internal The recorders of one run. */
class Watchers {
  readonly #native: NativeRecorder[] = [];
  readonly #own: CombinedRecorder[] = [];
  readonly #inFlight: Set<Watchers>;
  #hasOverlapped = false;
  #isConcluding = false;
  #task: Task | undefined;

  constructor(recorders: readonly CombinedRecorder[], inFlight: Set<Watchers>) {
    for (const recorder of recorders)
      (recorder instanceof NativeRecorder ? this.#native : this.#own).push(recorder as never);
    this.#inFlight = inFlight;
  }

  begin(task: Task): void {
    this.#task = task;
    for (const recorder of this.#native) recorder.watch(task);
    if (this.#own.length === 0) return;
    // All but the oldest in flight are marked already.
    const [oldest] = this.#inFlight;
    this.#inFlight.add(this);
    if (oldest) oldest.#hasOverlapped = this.#hasOverlapped = true;
    else for (const recorder of this.#own) contain(() => recorder.clear?.(), undefined);
    const hooks = HOOKS.filter((hook) => this.#own.some((recorder) => is.has(recorder, hook)));
    task.enter((exports) => exports.hook(task.id, JSON.stringify(hooks)));
  }

  readonly notify = (hook: Hook, event: unknown): void => {
    for (const recorder of this.#own) contain((told: never) => recorder[hook]?.(told), event as never);
  };

  readonly conclude = (): void => {
    const task = this.#task;
    // A recorder's toSnapshot() may itself ask for the snapshot.
    if (task === undefined || this.#own.length === 0 || this.#isConcluding) return;
    this.#isConcluding = true;
    const rows = this.#hasOverlapped ? [] : this.#own.filter((recorder) => is.has(recorder, 'toSnapshot')).map(rowOf);
    this.#isConcluding = false;
    task.enter((exports) => exports.setRows(task.id, rows));
  };

  release(): void {
    this.#inFlight.delete(this);
  }
}

/** A recorder that cannot give its row says so there, and costs the others nothing. */
function rowOf(recorder: CombinedRecorder): string {
  const { id } = recorder;
  try {
    return JSON.stringify({ id, name: id, ...recorder.toSnapshot?.() });
  } catch (error) {
    return JSON.stringify({ id, name: id, data: { error: `toSnapshot() failed: ${messageOf(error)}` } });
  }
}
