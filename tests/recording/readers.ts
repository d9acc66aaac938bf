// Reads a recording as its format says to, with none of the library's code.
import { rowOf } from './scripted-runs.ts';

/** The state that a commit log gives. */
export function fold(initialState, commitLog) {
  const state = structuredClone(initialState);
  for (const { trace, overwrite } of commitLog) {
    for (const { path, verb } of trace) {
      const keys = path.split('\u001f');
      const value = keys.reduce((parent, key) => parent?.[key], overwrite);
      const last = keys.pop();
      const parent = keys.reduce((outer, key) => (outer[key] ??= {}), state);
      if (verb === 'delete') delete parent[last];
      else if (verb === 'append') parent[last] = [...(parent[last] ?? []), ...value];
      else if (verb === 'set') parent[last] = value;
      else throw new Error(`Viewers disagree on the verb '${verb}'.`);
    }
  }
  return state;
}

/** The lists of pieces at each model call. */
export function journalCalls(recording) {
  const { pieces, entries } = rowOf(recording, 'Journal').data;
  const lists = { system: [], messages: [], tools: [], inactive: [], withheld: [] };
  return entries
    .filter((entry) => entry.kind === 'model')
    .map(({ request }) => {
      for (const [name, before] of Object.entries(lists)) {
        if (request[name] === undefined) continue;
        const { keep, add, tail = 0 } = request[name];
        lists[name] = [...before.slice(0, keep), ...add.map((at) => pieces[at]), ...before.slice(before.length - tail)];
      }
      return { ...lists, settings: request.settings };
    });
}

/** The request of each model call. */
export const journalRequests = (recording) =>
  journalCalls(recording).map(({ settings, system, messages, tools }) => ({
    ...settings,
    provider: undefined,
    systemPrompt: system.map((piece) => piece.text).join('\n\n') || undefined,
    messages: messages.map((piece) => piece.message),
    tools: tools.length > 0 ? tools.map((piece) => piece.tool) : undefined,
  }));

/** The longest end of a stream that has at most `maxEvents` distinct events, and ten times that in all. */
export function retainedOf(events, maxEvents) {
  const distinct = new Set();
  const newestDropped = events.findLastIndex(({ type, payload }, at) => {
    distinct.add(type === 'agentfootprint.context.injected' ? JSON.stringify(payload) : at);
    return distinct.size > maxEvents || events.length - at > 10 * maxEvents;
  });
  return events.slice(newestDropped + 1);
}
