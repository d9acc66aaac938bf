// One run among many of the same runner.

import type { OutputContractUnmet } from '../agent/agent.js';
import { type AgentRunCheckpoint, readConversation } from '../agent/conversation.js';
import { EventDispatcher } from '../events/dispatcher.js';
import type { AgentfootprintEvent, Listener, ListenOptions, Subscription } from '../events/types.js';
import type { StoppedEarly } from '../generated/types.js';
import { Queue } from '../host/queue.js';
import { settling, type Task, type TaskParts } from '../host/task.js';
import { ignore } from '../host/values.js';
import { whenReady } from '../wasm/collect.js';
import type { StateCore } from '../wasm/exports.js';
import type { RunnerBase, RunResult } from './runner.js';

/** One run, as `runner.start()` returns it. Nothing has happened yet when it is returned. */
export class RunHandle {
  /** The `runId` of its events. */
  readonly id: string;
  /** The answer, or a pause. If the run fails and nobody awaits this, the rejection is not reported as unhandled. */
  readonly result: Promise<RunResult>;
  /** @internal */
  readonly runner: RunnerBase;
  /** @internal */
  readonly task: Task;
  /** @internal */
  hasBegun = false;
  readonly #dispatcher = new EventDispatcher();
  readonly #text = new Queue<string>();
  #events: Queue<AgentfootprintEvent> | undefined;
  readonly #state: StateCore;

  /** @internal */
  constructor(runner: RunnerBase, launch: (dispatcher: EventDispatcher, onEnd: TaskParts['onEnd']) => Task) {
    let hasStreamed = false;
    let settle: TaskParts['onEnd'] = ignore;
    this.result = new Promise((resolve, reject) => {
      settle = settling(resolve, reject);
    });
    this.result.catch(ignore);
    this.#dispatcher.on('agentfootprint.stream.token', ({ payload }) => {
      hasStreamed = true;
      this.#text.push(payload.content);
    });
    this.runner = runner;
    this.task = launch(this.#dispatcher, (isSuccess, outcome) => {
      if (!hasStreamed && typeof outcome === 'string' && outcome !== '') this.#text.push(outcome);
      this.#text.end(isSuccess ? {} : { error: outcome });
      this.#events?.end();
      settle(isSuccess, outcome, undefined);
    });
    this.id = this.task.parts.runId as string;
    this.#state = this.task.home.call((exports) => exports.stateOf(this.task.id) as StateCore);
    whenReady(this.task.home, () => {
      this.hasBegun = true;
      this.task.poll();
    });
  }

  /** The model's text from its start, as it arrives. It throws if the run fails. It can be read once. */
  get textStream(): AsyncIterable<string> {
    return this.#text;
  }

  /** This run's events, from the moment that this property is first read. It can be read once. */
  get events(): AsyncIterable<AgentfootprintEvent> {
    if (this.#events === undefined) {
      const events = (this.#events = new Queue());
      if (this.task.isOver) events.end();
      else this.on('*', (event) => events.push(event));
    }
    return this.#events;
  }

  /** Subscribes to this run's events alone. */
  on<Pattern extends Subscription>(type: Pattern, listener: Listener<Pattern>, options?: ListenOptions): () => void {
    return this.#dispatcher.on(type, listener, options);
  }

  /** Stops the run. `result` rejects with an `AbortError` whose `cause` is `reason`. */
  abort(reason?: unknown): void {
    this.task.abort(reason);
  }

  /** Why the agent stopped while its model still wanted tools, once the run has ended. */
  stoppedEarly(): StoppedEarly | undefined {
    return this.task.home.call(() => this.#state.stoppedEarly() as StoppedEarly | undefined);
  }

  /** Why the agent's answer fails its output schema, once the run has ended. */
  outputContractUnmet(): OutputContractUnmet | undefined {
    return this.task.home.call(() => this.#state.outputUnmet() as OutputContractUnmet | undefined);
  }

  /** A copy of the agent's conversation so far, for `continueFrom`. Other runners have none. */
  checkpoint(): AgentRunCheckpoint | undefined {
    const { kind, givenId } = this.runner.blueprint;
    return kind === 'Agent'
      ? readConversation(
          this.task.home.call(() => this.#state.conversation()),
          givenId,
        )
      : undefined;
  }
}
