// Which events each kind of strategy gets, and in which form.

import type { AgentfootprintEventMap } from '../events/types.js';
import type { Feed } from './subscription.js';
import type { CostOptions, LiveStatusOptions, ObservabilityOptions, StatusState } from './types.js';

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

const STATES: Readonly<Record<string, StatusState>> = {
  'agentfootprint.stream.llm_start': 'idle',
  'agentfootprint.stream.token': 'streaming',
  'agentfootprint.stream.tool_start': 'tool',
  'agentfootprint.pause.request': 'paused',
};

const LINES = {
  idle: '{{appName}} is thinking…',
  streaming: '{{partial}}',
  tool: 'Using {{toolName}}…',
  paused: 'Waiting for you',
};

export function statusFeed({ strategy, templates, appName }: LiveStatusOptions, runnerName: string): Feed {
  /** Each run's line, and the text so far of each of its model calls, since branches stream at once. */
  const runs = new Map<string, { line?: string; texts: Record<string, string> }>();
  return {
    patterns: Object.keys(STATES),
    begin: (runId) => (runs.set(runId, { texts: {} }), () => runs.delete(runId)),
    listener({ type, payload, meta: { runId, runtimeStageId } }) {
      const [run, state] = [runs.get(runId), STATES[type] as StatusState];
      if (!run) return;
      const { content = '', toolName, reason } = payload as Partial<Record<string, string>>;
      const partial = (run.texts[runtimeStageId] = (run.texts[runtimeStageId] ?? '') + content);
      const values: Record<string, string | undefined> = {
        appName: appName ?? runnerName,
        partial,
        toolName,
        question: reason,
      };
      const template = templates?.[`tool.${toolName}`] ?? templates?.[state] ?? LINES[state];
      const line = template.replace(
        /{{(appName|partial|toolName|question)}}/g,
        (_, name: string) => values[name] ?? '',
      );
      return line !== run.line && strategy.renderStatus({ line: (run.line = line), state, runId });
    },
  };
}
