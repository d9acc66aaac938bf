// Asking why of a run. An inquiry goes on, and keeps its result, while the user looks at other pages.

import { backtrack, type BacktrackProgress, type BacktrackResult } from 'agentfootprint-wasm/slim';
import { connect, endpoint, pricesOf } from '../playground/endpoint.js';
import { SCRIPTED_PRICES, scriptedModel } from '../playground/scripted-model.js';
import type { Prices } from '../playground/setup.js';
import type { Run } from '../run/run.js';
import type { ModelSpan } from '../run/spans.js';
import { journalOnly } from '../run/journal-only.js';
import { messageOf, textOf } from '../run/values.js';
import { Observable } from '../store/observable.js';
import type { OpenRun } from '../store/runs.js';

export interface Inquiry {
  readonly words: string;
  /** Absent if no reply holds the words. */
  readonly call?: ModelSpan;
  readonly prices?: Prices;
  /** There while the search runs. */
  readonly stop?: () => void;
  readonly progress?: BacktrackProgress;
  readonly result?: BacktrackResult;
  readonly problem?: string;
}

export interface SearchSettings {
  readonly model: string;
  readonly maxCalls: number;
  readonly isDeterministic: boolean;
}

const inquiries = new Map<string, Observable<Inquiry | undefined>>();

export function inquiryOf(runId: string): Observable<Inquiry | undefined> {
  if (!inquiries.has(runId)) inquiries.set(runId, new Observable<Inquiry | undefined>(undefined));
  return inquiries.get(runId) as Observable<Inquiry | undefined>;
}

/** As in `backtrack`, a reply is its text and its tool calls. */
export function callsThatSaid({ calls }: Run, words: string): ModelSpan[] {
  const said = ({ output, toolRequests = [] }: ModelSpan): string[] => [
    textOf(output),
    ...toolRequests.map(({ name, args }) => `${name}(${textOf(args)})`),
  ];
  return calls.filter((call) => words.trim() !== '' && said(call).some((text) => text.includes(words)));
}

/** Sets the question, and gives the call that it is about. */
export function pose({ entry, run }: OpenRun, words: string, callNumber?: number): ModelSpan | undefined {
  const candidates = callsThatSaid(run, words);
  const call = candidates.find(({ call }) => call === callNumber) ?? candidates.at(-1);
  inquiryOf(entry.id).get()?.stop?.();
  inquiryOf(entry.id).set({ words, call });
  return call;
}

/** The scripted model is free, so its search starts at once. A real one waits for the user to confirm the budget. */
export function askWhy(opened: OpenRun, words: string, callNumber?: number): ModelSpan | undefined {
  const call = pose(opened, words, callNumber);
  if (opened.run.setup?.isScripted) void search(opened);
  return call;
}

/** Without `settings`, it asks the scripted model. */
export async function search({ entry, run }: OpenRun, settings?: SearchSettings): Promise<void> {
  const inquiry = inquiryOf(entry.id);
  const { words = '', call } = inquiry.get() ?? {};
  if (call === undefined) return;
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  const update = (change: Partial<Inquiry>): void => {
    const current = inquiry.get();
    if (current?.stop === stop) inquiry.set({ ...current, ...change });
  };
  inquiry.set({ words, call, stop });
  try {
    update({ prices: settings ? pricesOf(endpoint.get()) : SCRIPTED_PRICES });
    const result = await backtrack(journalOnly(run.recording), {
      provider: settings ? connect(endpoint.get()) : scriptedModel('probe'),
      wrong: words,
      call: call.call,
      model: settings?.model,
      maxCalls: settings?.maxCalls,
      noise: !settings || settings.isDeterministic ? 0 : undefined,
      signal: controller.signal,
      onProgress: (progress) => update({ progress }),
    });
    update({ result, stop: undefined });
  } catch (error) {
    update({ problem: controller.signal.aborted ? 'You stopped the search.' : messageOf(error), stop: undefined });
  }
}
