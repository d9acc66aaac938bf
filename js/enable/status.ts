// The line that says what a run is doing.

import type { Feed } from './subscription.js';
import type { LiveStatusOptions, StatusState } from './types.js';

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
