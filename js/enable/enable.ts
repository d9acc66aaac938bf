// `runner.enable`: its calls, and the two that every bundle has.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { RunnerBase } from '../runner/runner.js';
import { costFeed, eventFeed } from './feeds.js';
import type {
  FlowchartHandle,
  FlowchartOptions,
  LocalObservabilityHandle,
  LocalObservabilityOptions,
} from './flowchart.js';
import { checkStrategy, subscribe } from './subscription.js';
import type { CostOptions, LiveStatusOptions, ObservabilityOptions, StrategyHandle } from './types.js';

/** Ways to watch a runner. Each takes effect from the next run, and none can make a run fail. */
export interface Enable {
  /** Sends events to a strategy, such as `consoleObservability()`. */
  observability(options?: ObservabilityOptions): StrategyHandle;
  /** Sends the cost of each model call to a strategy, such as `inMemorySinkCost()`. It needs a `pricingTable`. */
  cost(options?: CostOptions): StrategyHandle;
  /** Sends a line that says what each run is doing to a strategy, such as `chatBubbleLiveStatus()`. */
  liveStatus(options: LiveStatusOptions): StrategyHandle;
  /** Keeps a graph of a run's model calls, tool calls and nested runners. */
  flowchart(options?: FlowchartOptions): FlowchartHandle;
  /** Keeps that graph, and a trace of each run for a viewer. */
  localObservability(options?: LocalObservabilityOptions): LocalObservabilityHandle;
}

type Views = Pick<Enable, 'liveStatus' | 'flowchart' | 'localObservability'>;

/** Every runner reaches this file, so the larger calls are linked in from outside, and `/slim` can do without them. */
let viewsFor: (runner: RunnerBase) => Views = () => {
  throw new AgentFootprintError('ERR_NOT_INITIALIZED', 'With agentfootprint-wasm/slim, first call `initViews()`.');
};

/** @internal */
export function linkViews(given: typeof viewsFor): void {
  viewsFor = given;
}

const share: is.Rule = [(value) => typeof value === 'number' && value >= 0 && value <= 1, 'a number from 0 to 1'];

export function enableFor(runner: RunnerBase): Enable {
  return {
    observability(options = {}) {
      const rules = { tier: is.oneOf('minimal', 'standard', 'firehose'), sampleRate: share };
      checkStrategy('observability', options, 'exportEvent', rules);
      return subscribe(runner.monitors, options, eventFeed(options));
    },
    cost(options = {}) {
      checkStrategy('cost', options, 'recordCost');
      return subscribe(runner.monitors, options, costFeed(options));
    },
    liveStatus: (options) => viewsFor(runner).liveStatus(options),
    flowchart: (options) => viewsFor(runner).flowchart(options),
    localObservability: (options) => viewsFor(runner).localObservability(options),
  };
}
