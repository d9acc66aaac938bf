// Events as the lines of a trace that a person reads.

import type { AgentfootprintEvent } from '../events/types.js';

const QUOTED_CHARS = 100;

/** They fire in every iteration, and say nothing that the lines around them do not. */
const ROUTINE =
  /^(context\.(injected|evaluated|slot_composed)|agent\.(iteration_|route_|run_)|tools\.(offered|discovery_(started|completed))|memory\.detached)/;

/** The fields whose text is a name or one of a few fixed words, and so is no content. */
const NAMING =
  /^(\w*(Id|Name)|id|name|kind|status|state|chosen|result|outcome|action|target|middleware|moment|service|stage|slot|primary|fallback|severity|category)$/;

/** Numbers and names are always shown. All other text is content, as is any text in an event of the user's own. */
function fieldsOf(payload: object, isOurs: boolean, quote: (content: unknown) => string): string {
  const shown = Object.entries(payload).map(([key, value]: [string, unknown]) => {
    if (typeof value === 'number') return ` ${key}=${Number(value.toPrecision(8))}`;
    if (typeof value === 'boolean' || (isOurs && typeof value === 'string' && NAMING.test(key)))
      return ` ${key}=${value}`;
    const quoted = value === undefined ? '' : quote(value);
    return quoted && ` ${key}=${quoted.trimStart()}`;
  });
  return shown.join('');
}

function quoted(content: unknown): string {
  const chars = [...(JSON.stringify(content) ?? '').slice(0, 2 * QUOTED_CHARS + 2)];
  return ` ${chars.length > QUOTED_CHARS ? `${chars.slice(0, QUOTED_CHARS).join('')}…` : chars.join('')}`;
}

const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;
const took = (durationMs: number): string => `${Math.round(durationMs)} ms`;

/** Gives a function from an event to its line: the run's number, the time, the place, and what happened. */
export function traceLines(showsContent: boolean): (event: AgentfootprintEvent) => string | undefined {
  const quote = (content: unknown): string => (showsContent && content !== '' ? quoted(content) : '');
  /** The names of the tools that are running, by run, stage and call. A call's end does not repeat the name. */
  const running = new Map<string, string>();

  function describe({ type, payload, meta }: AgentfootprintEvent): string | undefined {
    const keyOf = (toolCallId: string): string => `${meta.runId} ${meta.runtimeStageId} ${toolCallId}`;
    switch (type) {
      case 'agentfootprint.agent.turn_start':
        return `turn begins${quote(payload.userPrompt)}`;
      case 'agentfootprint.agent.turn_end': {
        const totals = `${count(payload.iterationCount, 'iteration')}, ${payload.totalInputTokens} tokens in, ${payload.totalOutputTokens} out`;
        return `turn ${payload.failed ? 'failed' : 'ends'}: ${totals}, ${took(payload.durationMs)}`;
      }
      case 'agentfootprint.stream.llm_start':
        return `→ ${payload.provider} ${payload.model}: ${count(payload.messagesCount, 'message')}, ${count(payload.toolsCount, 'tool')}`;
      case 'agentfootprint.stream.llm_end': {
        const { stopReason, usage, durationMs, content } = payload;
        return `← ${stopReason}: ${usage.input} tokens in, ${usage.output} out, ${took(durationMs)}${quote(content)}`;
      }
      case 'agentfootprint.stream.tool_start':
        running.set(keyOf(payload.toolCallId), payload.toolName);
        return `→ tool ${payload.toolName}${quote(payload.args)}`;
      case 'agentfootprint.stream.tool_end': {
        const name = running.get(keyOf(payload.toolCallId)) ?? `call ${payload.toolCallId}`;
        running.delete(keyOf(payload.toolCallId));
        return `← tool ${name}${payload.error ? ' failed' : ''}: ${took(payload.durationMs)}${quote(payload.result)}`;
      }
      case 'agentfootprint.cost.tick':
        return `cost $${payload.estimatedUsd.toFixed(6)}, $${payload.cumulative.estimatedUsd.toFixed(6)} so far`;
      case 'agentfootprint.composition.enter':
        return `${payload.kind} ${payload.id} begins`;
      case 'agentfootprint.composition.exit':
        return `${payload.kind} ${payload.id} ends: ${payload.status}, ${took(payload.durationMs)}`;
      case 'agentfootprint.pause.request':
        // A paused call has no end in this run.
        for (const key of running.keys()) if (key.startsWith(`${meta.runId} `)) running.delete(key);
        return `paused${quote(payload.reason)}`;
      case 'agentfootprint.error.fatal':
        return `run failed in ${payload.stage}${quote(payload.error)}`;
      default: {
        const name = type.replace(/^agentfootprint\./, '');
        return ROUTINE.test(name) ? undefined : name + fieldsOf(payload, name !== type, quote);
      }
    }
  }

  return (event) => {
    const what = describe(event);
    if (what === undefined) return undefined;
    const { runId, runOffsetMs, subflowPath } = event.meta;
    const path = subflowPath.filter((id) => !id.startsWith('sf-') && id !== 'final');
    const place = path.length > 0 ? `${'  '.repeat(path.length)}[${path.join('/')}] ` : '';
    const run = runId === 'consumer-scope' ? 'emit' : `run ${runId.slice(-4)}`;
    // A model chooses tool names, and must not be able to forge a line with one.
    return `${run} ${took(runOffsetMs).padStart(8)}  ${place}${what}`.replaceAll('\n', '\\n');
  };
}
