// An agent.

import { invalidArgument, AgentFootprintError } from '../errors.js';
import type { AgentOutputContractUnmet, NarrativeEntry, StoppedEarly } from '../generated/types.js';
import { NoConversationError, OutputSchemaError, PendingQuestionError } from '../guards/errors.js';
import type { RunnerPauseOutcome } from '../guards/pause.js';
import { withProgress } from '../host/faults.js';
import { type Launch, readLaunch, readRetry, type RunInput, type RunOptions } from '../runner/input.js';
import { type Blueprint, RunnerBase, type RunResult } from '../runner/runner.js';
import type { StateCore } from '../wasm/exports.js';
import { AgentBuilder } from './builder.js';
import { type AgentRunCheckpoint, readConversation, signed } from './conversation.js';
import type { AgentOptions, SingleParts } from './options.js';
import { fallBack } from './output-fallback.js';
import { applyOutputSchema, type OutputParser, parseAnswer } from './output.js';

/** Why the final answer fails the output schema. */
export type OutputContractUnmet = Omit<AgentOutputContractUnmet, 'iteration'>;

/** The call at which the agent's last run is paused. */
export interface PendingQuestion {
  /** The tool that waits. */
  readonly toolName?: string;
  /** The id of its call. */
  readonly toolCallId?: string;
  /** What it asked, if that is text. */
  readonly question?: string;
}

interface TypedFailure {
  readonly retriesSpent: number;
  readonly usage: unknown;
  readonly checkpoint: AgentRunCheckpoint;
}

/** Calls a model, runs the tools that it asks for, and goes on until it answers. It keeps no history between runs. */
export class Agent<Output = unknown> extends RunnerBase {
  /** The name by which a viewer calls the application. */
  readonly appName: string;
  readonly #parts: SingleParts;
  #pending: PendingQuestion | undefined;

  /** @internal */
  constructor(blueprint: Blueprint, appName: string, parts: SingleParts) {
    super(blueprint);
    this.appName = appName;
    this.#parts = parts;
  }

  /** Begins the definition of an agent. */
  static create(options: AgentOptions): AgentBuilder {
    return new AgentBuilder(options);
  }

  /** Runs to the end, and gives the answer as the output schema's value. It rejects if the run pauses. */
  async runTyped<T = Output>(input: RunInput | string, options?: RunOptions): Promise<NoInfer<T>> {
    this.#parser('runTyped()');
    let failure: TypedFailure | undefined;
    const launch = (): Launch => readLaunch(this.blueprint, 'runTyped', input, options);
    const result = await this.follow(launch, (extra) => (failure = extra as typeof failure));
    if (typeof result === 'string') return this.#parseOrFallBack(result, failure) as Promise<T>;
    const error = new AgentFootprintError(
      'ERR_PAUSED',
      'The run paused, so runTyped() has no value. Resume `outcome.checkpoint`, and pass the answer to parseOutput().',
    );
    throw Object.defineProperty(error, 'outcome', { value: result });
  }

  /** Reads an answer with the output schema. It throws `OutputSchemaError`, and uses no fallback. */
  parseOutput<T = Output>(raw: string): NoInfer<T> {
    return applyOutputSchema(raw, this.#parser('parseOutput()')) as T;
  }

  /** The same, with the fallback, and for an asynchronous schema too. */
  parseOutputAsync<T = Output>(raw: string): Promise<NoInfer<T>> {
    return this.#parseOrFallBack(raw, undefined) as Promise<T>;
  }

  /** Why the latest `run()`'s answer fails the output schema, if it does. */
  outputContractUnmet(): OutputContractUnmet | undefined {
    return this.#aboutState('outputContractUnmet()', (state) => state.outputUnmet() as OutputContractUnmet | undefined);
  }

  /** A copy of the latest `run()`'s conversation, with its answer. */
  checkpoint(): AgentRunCheckpoint | undefined {
    return readConversation(
      this.#aboutState('checkpoint()', (state) => state.conversation()),
      this.blueprint.givenId,
    );
  }

  /** Adds a message to the latest `run()`'s conversation. */
  async followUp(message: string, options?: RunOptions): Promise<RunResult> {
    const continueFrom = this.checkpoint();
    if (continueFrom) return this.run({ message, continueFrom }, options);
    throw new NoConversationError(
      'ERR_NO_CONVERSATION',
      'followUp() has no conversation to continue. Call run() first.',
    );
  }

  /** Asks again for an answer to a conversation, such as the `checkpoint` of an error. */
  resumeOnError(conversation: AgentRunCheckpoint, options?: RunOptions): Promise<RunResult> {
    return this.follow(() => readRetry(this.blueprint, conversation, options));
  }

  /** Forgets the pause of the latest `run()`, so that another may begin, and says what it was. */
  abandonPause(): PendingQuestion | undefined {
    const pending = this.#pending;
    this.#pending = undefined;
    return pending;
  }

  /** Why the latest `run()` ended while the model still wanted tools; undefined after a normal finish. */
  stoppedEarly(): StoppedEarly | undefined {
    return this.#aboutState('stoppedEarly()', (state) => state.stoppedEarly() as StoppedEarly | undefined);
  }

  /** The entries of an attached `narrative()` for the latest `run()`. */
  getLastNarrativeEntries(): readonly NarrativeEntry[] {
    return (this.getLastSnapshot()?.recorders?.find((row) => row.name === 'Narrative')?.data ?? []) as NarrativeEntry[];
  }

  /** @internal A durable run's pause is in its store, and so is no business of the agent's. */
  protected override willRun({ resumption, durable }: Launch): void {
    if (this.#pending === undefined || durable) return;
    if (resumption) return void this.abandonPause();
    const { toolName, toolCallId } = this.#pending;
    const message = `The last run is paused at '${toolName}'. Call resume() or abandonPause(), or use start() for runs that are unrelated.`;
    throw Object.assign(new PendingQuestionError('ERR_PENDING_QUESTION', message), { toolName, toolCallId });
  }

  /** @internal */
  protected override didPause(
    { pauseData: { toolName, toolCallId, question } }: RunnerPauseOutcome,
    { durable }: Launch,
  ): void {
    if (!durable) this.#pending = { toolName, toolCallId, ...(typeof question === 'string' && { question }) };
  }

  #aboutState<T>(asker: string, ask: (state: StateCore) => T): T | undefined {
    return this.aboutLastRun((core) => {
      const state = core.lastState(asker);
      const answer = state && ask(state);
      state?.free();
      return answer;
    });
  }

  #parser(asker: string): OutputParser {
    if (this.#parts.outputSchema) return this.#parts.outputSchema.parser;
    throw invalidArgument(`${asker} needs an output schema. Call outputSchema() on the builder.`);
  }

  async #parseOrFallBack(raw: string, failure: TypedFailure | undefined): Promise<unknown> {
    const [parser, fallback] = [this.#parser('parseOutputAsync()'), this.#parts.outputFallback];
    try {
      return await parseAnswer(raw, parser);
    } catch (error) {
      if (!(error instanceof OutputSchemaError)) throw error;
      if (failure) withProgress(error, failure.usage, signed(failure.checkpoint, this.blueprint.givenId));
      if (fallback) return fallBack(this, parser, fallback, error, failure?.retriesSpent);
      throw error;
    }
  }
}
