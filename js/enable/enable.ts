// `runner.enable`: the options of each call, checked.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { RunnerBase } from '../runner/runner.js';
import { costFeed, eventFeed, statusFeed } from './feeds.js';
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

/** @internal */
export interface Charts {
  flowchart(runner: RunnerBase, options: FlowchartOptions): FlowchartHandle;
  localObservability(runner: RunnerBase, options: LocalObservabilityOptions): LocalObservabilityHandle;
}

/** Every runner reaches this file, so these two calls are linked in from outside, and `/slim` can do without them. */
let linked: Charts | undefined;

/** @internal */
export function linkCharts(given: Charts): void {
  linked = given;
}

function charts(): Charts {
  if (linked) return linked;
  throw new AgentFootprintError('ERR_NOT_INITIALIZED', 'With agentfootprint-wasm/slim, first call `initFlowcharts()`.');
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
    liveStatus(options) {
      checkStrategy('liveStatus', options, 'renderStatus', { templates: is.strings, appName: is.text });
      is.check('enable.liveStatus(): `strategy`', options.strategy, is.object);
      for (const key in options.templates)
        if (!/^(idle|streaming|paused|tool(\..+)?)$/.test(key)) throw is.unsupported('templates', key);
      return subscribe(runner.monitors, options, statusFeed(options, runner.name));
    },
    flowchart: (options = {}) => charts().flowchart(runner, options),
    localObservability: (options = {}) => charts().localObservability(runner, options),
  };
}
