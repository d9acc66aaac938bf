// Strategies, and the options and handles of the calls that enable them.

/// <reference lib="esnext.disposable" preserve="true" />

import type { AgentfootprintEvent } from '../events/types.js';

/** What every strategy may have. Any method but `validate` may be async. */
export interface Strategy {
  readonly name?: string;
  /** The strategy's description of itself. The library does not read it. */
  readonly capabilities?: Readonly<Record<string, unknown>>;
  /** Called when the strategy is enabled. What it throws reaches that caller, and nothing is enabled. */
  validate?(): unknown;
  /** Sends what it has buffered. */
  flush?(): unknown;
  /** Releases what it holds. */
  stop?(): unknown;
}

/** Takes a runner's events. */
export interface ObservabilityStrategy extends Strategy {
  exportEvent(event: AgentfootprintEvent): unknown;
  /** Of the tier's events, it gets only those of these exact types. */
  readonly relevantEventTypes?: readonly string[];
}

/** What one model call cost, and the total of the `Agent` or `LLMCall` that made it. */
export interface CostTick {
  readonly runId: string;
  readonly runtimeStageId: string;
  readonly model: string;
  readonly provider?: string;
  readonly recentInputTokens: number;
  readonly recentOutputTokens: number;
  readonly recentCostUsd: number;
  readonly cumulativeInputTokens: number;
  readonly cumulativeOutputTokens: number;
  readonly cumulativeCostUsd: number;
}

/** Takes the cost of each model call. */
export interface CostStrategy extends Strategy {
  recordCost(tick: CostTick): unknown;
}

/** What a run is doing: waiting for the model, receiving its text, running a tool, or waiting for a person. */
export type StatusState = 'idle' | 'streaming' | 'tool' | 'paused';

/** A run's new status line. */
export interface StatusUpdate {
  readonly line: string;
  readonly state: StatusState;
  readonly runId: string;
}

/** Shows a status line. */
export interface LiveStatusStrategy extends Strategy {
  renderStatus(update: StatusUpdate): unknown;
}

/** What each of the calls that enable a strategy takes. */
export interface StrategyOptions<Kind extends Strategy> {
  /** Without one, nothing is enabled. */
  readonly strategy?: Kind;
  /** Flushes the strategy after each run, however it ends. The run does not wait for that. */
  readonly flushOn?: 'run-end';
  /** Gets what the strategy throws or rejects with, which is otherwise dropped. */
  readonly onError?: (error: unknown) => unknown;
}

/** What `enable.observability` takes. */
export interface ObservabilityOptions extends StrategyOptions<ObservabilityStrategy> {
  /** `minimal` is `agent.*` and `error.*`; `standard`, the default, is all but streamed tokens; `firehose` is all. */
  readonly tier?: 'minimal' | 'standard' | 'firehose';
  /** The share of runs to export, from 0 to 1. A run is exported whole or not at all. */
  readonly sampleRate?: number;
}

/** What `enable.cost` takes. */
export type CostOptions = StrategyOptions<CostStrategy>;

/** What `enable.liveStatus` takes. */
export interface LiveStatusOptions extends StrategyOptions<LiveStatusStrategy> {
  readonly strategy: LiveStatusStrategy;
  /** Lines by state, or by `tool.<name>`. They may hold `{{appName}}`, `{{partial}}`, `{{toolName}}` and `{{question}}`. */
  readonly templates?: Readonly<Partial<Record<StatusState | `tool.${string}`, string>>>;
  /** The runner's name by default. */
  readonly appName?: string;
}

/** An enabled strategy. Calling it unsubscribes. Its promises never reject. */
export interface StrategyHandle {
  (): void;
  /** Waits for the strategy's calls in flight, and then for its `flush`. */
  flush(): Promise<void>;
  /** Unsubscribes, and calls the strategy's `stop` once. */
  stop(): Promise<void>;
  /** Flushes and stops, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}
