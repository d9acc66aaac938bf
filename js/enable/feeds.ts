// Which events an observability or a cost strategy gets, and in which form.

import type { AgentfootprintEventMap } from '../events/types.js';
import type { Feed } from './subscription.js';
import type { CostOptions, ObservabilityOptions } from './types.js';

export function eventFeed({ strategy, tier, sampleRate = 1 }: ObservabilityOptions): Feed {
  const isSampled = (): boolean => Math.random() < sampleRate;
  const sampledRuns = new Map<string, boolean>();
  return {
    patterns: tier === 'minimal' ? ['agentfootprint.agent.*', 'agentfootprint.error.*'] : ['*'],
    begin: (runId) => (sampledRuns.set(runId, isSampled()), () => sampledRuns.delete(runId)),
    listener: (event) =>
      (tier === 'firehose' || !/\.stream\.(token|thinking_delta)$/.test(event.type)) &&
      strategy?.relevantEventTypes?.includes(event.type) !== false &&
      // An event from `emit` belongs to no run, and is sampled by itself.
      (sampledRuns.get(event.meta.runId) ?? (event.meta.runId === 'consumer-scope' && isSampled())) &&
      strategy?.exportEvent(event),
  };
}

export function costFeed({ strategy }: CostOptions): Feed {
  return {
    patterns: ['agentfootprint.cost.tick'],
    listener(event) {
      const { payload, meta } = event as AgentfootprintEventMap['agentfootprint.cost.tick'];
      return strategy?.recordCost({
        runId: meta.runId,
        runtimeStageId: meta.runtimeStageId,
        model: payload.model,
        provider: payload.provider,
        recentInputTokens: payload.tokensInput,
        recentOutputTokens: payload.tokensOutput,
        recentCostUsd: payload.estimatedUsd,
        cumulativeInputTokens: payload.cumulative.tokensInput,
        cumulativeOutputTokens: payload.cumulative.tokensOutput,
        cumulativeCostUsd: payload.cumulative.estimatedUsd,
      });
    },
  };
}
