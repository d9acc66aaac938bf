// What every runner can do.

import { signed } from '../agent/conversation.js';
import * as is from '../check.js';
import { StoreSession } from '../durable/session.js';
import { type Enable, enableFor } from '../enable/enable.js';
import { Monitors } from '../enable/monitors.js';
import { AgentFootprintError } from '../errors.js';
import { EventDispatcher } from '../events/dispatcher.js';
import type { Listener, ListenOptions, Subscription } from '../events/types.js';
import type { EventMeta, RunnerDefinition, Snapshot, StructureNode } from '../generated/types.js';
import type { PauseCheckpoint, RunnerPauseOutcome } from '../guards/pause.js';
import type { RunnerCore } from '../wasm/exports.js';
import { settling, Task, type TaskParts } from '../host/task.js';
import { Attachments, type CombinedRecorder } from '../observe/attachments.js';
import { assertValidToolName, delegates, type Tool } from '../tools/tool.js';
import { whenReady } from '../wasm/collect.js';
import { instance, Rebuilt } from '../wasm/instance.js';
import { Catalog, describers, type RunnerLike } from './catalog.js';
import { RunHandle } from './handle.js';
import { RunsInFlight } from './in-flight.js';
import {
  type Callee,
  type Launch,
  launchOf,
  makeRunId,
  type Origin,
  readLaunch,
  readResume,
  type ResumeInput,
  type ResumeOptions,
  type RunInput,
  type RunOptions,
} from './input.js';

/** What a `groupTranslator` is told about a runner. */
export interface GroupMetadata {
  readonly kind: string;
  readonly id: string;
  readonly name: string;
  /** The runners that it is made of. */
  readonly members: readonly { readonly memberId: string; readonly runner: RunnerLike }[];
}

/** The options that every runner takes. */
export interface RunnerOptions {
  readonly id?: string;
  readonly name?: string;
  /** Makes a viewer's own description of the runner, which `getUIGroup()` returns. */
  readonly groupTranslator?: (group: GroupMetadata) => unknown;
}

export const RUNNER_RULES: is.Rules<RunnerOptions> = { id: is.text, name: is.text, groupTranslator: is.func };

/** A runner as its builder leaves it. */
export interface Blueprint extends RunnerOptions, Callee {
  readonly id: string;
  readonly name: string;
  readonly members?: GroupMetadata['members'];
  readonly describe: (catalog: Catalog) => RunnerDefinition;
}

/** What a run resolves to: its answer, or what it waits for. `isPaused` tells which. */
export type RunResult = string | RunnerPauseOutcome;

/** Anything that takes a message and gives an answer: an agent, a single model call, or a composition of runners. */
export type Runner = RunnerBase;

/** What every runner can do. One runner serves any number of runs at once. */
export abstract class RunnerBase {
  readonly id: string;
  readonly name: string;
  /** @internal */
  readonly core: Rebuilt<RunnerCore>;
  /** @internal */
  readonly attachments = new Attachments();
  /** @internal */
  readonly runs = new RunsInFlight();
  /** @internal */
  readonly blueprint: Blueprint;
  readonly #slots = new Catalog();
  readonly #dispatcher = new EventDispatcher();
  #spec: { readonly buildTimeStructure: StructureNode } | undefined;
  #uiGroup: { readonly group: unknown } | undefined;
  #lastRunHome: Task['home'] | undefined;
  #monitors: Monitors | undefined;
  #enable: Enable | undefined;

  /** @internal */
  constructor(blueprint: Blueprint) {
    this.id = blueprint.id;
    this.name = blueprint.name;
    this.blueprint = blueprint;
    describers.set(this, blueprint.describe);
    this.#slots.placeOf(this);
    const definition = JSON.stringify(this.#slots.definitions);
    this.core = new Rebuilt((exports) => new exports.RunnerCore(definition));
    this.core.in(instance());
  }

  /** Runs to the end, and gives the answer. If the run has to wait for a person, it gives a pause instead. */
  run(input: RunInput | string, options?: RunOptions): Promise<RunResult> {
    return this.follow(() => readLaunch(this.blueprint, 'run', input, options));
  }

  /** Continues a paused run. `input` answers its first pause, and `options.answers` any of them. */
  resume(checkpoint: PauseCheckpoint, input?: unknown, options?: ResumeOptions): Promise<RunResult> {
    return this.follow(() => readResume(`${this.blueprint.kind}.resume`, this.core, { checkpoint, input }, options));
  }

  /** Begins or resumes a run and returns its handle, which is how overlapping runs are told apart. */
  start(input: RunInput | string, options?: RunOptions): RunHandle;
  start(resumed: ResumeInput, options?: ResumeOptions): RunHandle;
  start(input: RunInput | string | ResumeInput, options?: ResumeOptions): RunHandle {
    const launch =
      is.isObject(input) && 'checkpoint' in input
        ? readResume(`${this.blueprint.kind}.start`, this.core, input as ResumeInput, options)
        : readLaunch(this.blueprint, 'start', input as RunInput, options);
    return new RunHandle(this, (dispatcher, onEnd) =>
      this.#launch('start', launch, [this.#dispatcher, dispatcher], onEnd),
    );
  }

  /** @internal A run that no listener or recorder of this runner hears of. */
  launchUnobserved(origin: Origin, options: RunOptions, onEnd: TaskParts['onEnd']): Task {
    return this.#launch('replay', launchOf('The recording', origin, options), [], onEnd);
  }

  /** @internal A run that becomes this runner's last. */
  protected follow(read: () => Launch, takeExtra?: (extra: unknown) => void): Promise<RunResult> {
    return new Promise((resolve, reject) => {
      const launch = read();
      this.willRun?.(launch);
      const task = this.#launch('run', launch, [this.#dispatcher], (isSuccess, outcome, extra) => {
        if (isSuccess && typeof outcome !== 'string') this.didPause?.(outcome as RunnerPauseOutcome, launch);
        takeExtra?.(extra);
        settling(resolve, reject)(isSuccess, outcome, extra);
      });
      this.#lastRunHome = task.home;
      whenReady(task.home, () => task.poll());
    });
  }

  /** @internal */
  protected willRun?(launch: Launch): void;
  /** @internal */
  protected didPause?(outcome: RunnerPauseOutcome, launch: Launch): void;

  #launch(
    method: 'run' | 'start' | 'replay',
    launch: Launch,
    audiences: readonly EventDispatcher[],
    onEnd: TaskParts['onEnd'],
  ): Task {
    const { message, context, signals, timeoutMs = Infinity, durable, resumption } = launch;
    const [runId, contextJson] = [makeRunId(), context ? is.toJson("The run's input", context) : ''];
    const watchers = method === 'replay' ? undefined : this.attachments.forRun();
    const monitors = method === 'replay' ? undefined : this.#monitors;
    if (monitors) audiences = [...audiences, monitors.events];
    const task: Task = new Task(this.#slots, {
      runId,
      sessionId: context?.sessionId,
      identity: context?.identity,
      store: durable && new StoreSession(durable),
      audiences,
      notify: watchers?.notify,
      onConclude: watchers?.conclude,
      onEnd: (isSuccess, outcome, extra) => {
        watchers?.release();
        const checkpoint = isSuccess ? undefined : (outcome as AgentFootprintError).checkpoint;
        if (checkpoint) Object.assign(outcome as object, { checkpoint: signed(checkpoint, this.blueprint.givenId) });
        this.runs.end(task, isSuccess, outcome);
        monitors?.end(task, isSuccess, outcome);
        onEnd(isSuccess, outcome, extra);
      },
    });
    const core = this.core.in(task.home);
    const dispatchers = audiences.map((audience) => audience.core.in(task.home));
    task.begin((exports) => {
      core.begin(task.id, task, runId, message, contextJson, method === 'run');
      for (const dispatcher of dispatchers) exports.listen(task.id, dispatcher);
      if (durable ?? resumption) exports.continueRun(task.id, resumption, durable?.key);
    });
    watchers?.begin(task);
    monitors?.begin(task, message);
    if (method !== 'replay') this.runs.begin(task);
    if (timeoutMs < Infinity) task.abortAfter(timeoutMs);
    signals?.forEach((signal) => task.abortOn(signal));
    return task;
  }

  /** This runner as a tool that takes `{ message }`. In an agent it runs as a subflow of the same run. */
  asTool(options: { readonly name: string; readonly description: string }): Tool<{ message: string }, string> {
    is.checkOptions('asTool()', options, { name: is.anything, description: is.text }, 'name', 'description');
    assertValidToolName(options.name);
    const message = { type: 'string', description: 'The task, with all that is needed to do it.' };
    const inputSchema = { type: 'object', properties: { message }, required: ['message'] };
    const execute: Tool<{ message: string }, string>['execute'] = async (args, context) => {
      const { signal, identity, sessionId } = context ?? {};
      const result = await this.start(args.message, { signal, identity, sessionId }).result;
      if (typeof result === 'string') return result;
      const advice =
        'It can pause only if the tool is added to the agent as it is, and not wrapped or listed by a tool provider';
      throw new AgentFootprintError('ERR_PAUSED', `The runner behind '${options.name}' paused. ${advice}.`);
    };
    delegates.set(execute, this);
    return { schema: { name: options.name, description: options.description, inputSchema }, execute };
  }

  /** Subscribes to the events of all runs, and returns a function that unsubscribes. */
  on<Pattern extends Subscription>(type: Pattern, listener: Listener<Pattern>, options?: ListenOptions): () => void {
    return this.#dispatcher.on(type, listener, options);
  }

  /** Subscribes for one event. */
  once<Pattern extends Subscription>(
    type: Pattern,
    listener: Listener<Pattern>,
    options?: Pick<ListenOptions, 'signal'>,
  ): () => void {
    return this.#dispatcher.once(type, listener, options);
  }

  /** Removes the earliest subscription of `listener` under exactly this string. */
  off<Pattern extends Subscription>(type: Pattern, listener: Listener<Pattern>): void {
    this.#dispatcher.off(type, listener);
  }

  removeAllListeners(): void {
    this.#dispatcher.removeAllListeners();
  }

  /** The listeners under exactly this string, or all of them. */
  listenerCount(type?: Subscription): number {
    return this.#dispatcher.listenerCount(type);
  }

  /** Sends an event of your own to this runner's listeners and recordings. */
  emit(name: string, payload: object): void {
    is.check('emit(): `name`', name, is.text);
    is.check('emit(): `payload`', payload, is.object);
    this.attachments.emit(name, payload);
    const meta: EventMeta = {
      wallClockMs: Date.now(),
      runOffsetMs: 0,
      runtimeStageId: 'consumer-emit#0',
      subflowPath: [],
      compositionPath: [],
      runId: 'consumer-scope',
    };
    const event = { type: name, payload, meta };
    this.#dispatcher.dispatch(event);
    this.#monitors?.events.dispatch(event);
  }

  /** Sends this runner's events, costs, status or steps to a strategy or a callback, from the next run on. */
  get enable(): Enable {
    return (this.#enable ??= enableFor(this));
  }

  /** Flushes every enabled strategy, and then stops them unless `stop` is false. Runs are not affected. */
  async shutdown(options: { readonly stop?: boolean } = {}): Promise<void> {
    is.checkOptions('shutdown()', options, { stop: is.boolean });
    const monitors = [...this.monitors.all];
    await Promise.all(monitors.map(async (monitor) => monitor.flush?.()));
    if (options.stop !== false) await Promise.all(monitors.map(async (monitor) => monitor.stop?.()));
  }

  /** @internal Made at first use, so that a runner which nobody monitors pays nothing. */
  get monitors(): Monitors {
    return (this.#monitors ??= new Monitors());
  }

  /** Attaches a recorder from the next run on, in place of any with the same id. Returns a function that detaches it. */
  attach(recorder: CombinedRecorder): () => void {
    return this.attachments.attach(recorder);
  }

  /** The chart as it was built. */
  getSpec(): { readonly buildTimeStructure: StructureNode } {
    return (this.#spec ??= { buildTimeStructure: this.core.use((core) => core.structure() as StructureNode) });
  }

  /** Another name for `getSpec`. */
  toFlowChart(): { readonly buildTimeStructure: StructureNode } {
    return this.getSpec();
  }

  /** The state and commit log of the latest `run()`, even while it goes on. It throws if runs overlapped. */
  getLastSnapshot(): Snapshot | undefined {
    this.attachments.refreshRows();
    return this.aboutLastRun((core) => core.lastSnapshot() as Snapshot | undefined);
  }

  /** Another name for `getLastSnapshot`. */
  getSnapshot(): Snapshot | undefined {
    return this.getLastSnapshot();
  }

  /** The length of the latest `run()`'s commit log. */
  getCommitCount(): number {
    return this.aboutLastRun((core) => core.commitCount());
  }

  /** What the `groupTranslator` option makes of this runner. It is called once. */
  getUIGroup<Group = unknown>(): Group | undefined {
    const { groupTranslator } = this.blueprint;
    return (this.#uiGroup ??= { group: groupTranslator && this.getUIGroupWith(groupTranslator) }).group as
      Group | undefined;
  }

  /** What `translator` makes of this runner. */
  getUIGroupWith<Group>(translator: (group: GroupMetadata) => Group): Group {
    return translator({
      kind: this.blueprint.kind,
      id: this.id,
      name: this.name,
      members: this.blueprint.members ?? [],
    });
  }

  /** @internal A run that was lost with its instance must not read as no run at all. */
  protected aboutLastRun<T>(ask: (core: RunnerCore) => T): T {
    if (this.#lastRunHome?.loss) throw this.#lastRunHome.loss;
    return this.core.use(ask);
  }
}
