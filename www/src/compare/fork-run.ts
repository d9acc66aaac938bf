// Running a playground recording again, from one call, with less context.

import { fork, type Piece, type Recording } from 'agentfootprint-wasm/slim';
import { connect, endpoint, secretsOf } from '../playground/endpoint.js';
import { buildRunner } from '../playground/runner.js';
import { scriptedModel } from '../playground/scripted-model.js';
import { type Setup, SETUP_ROW } from '../playground/setup.js';
import { addRun, type OpenRun } from '../store/runs.js';

/** These are `fork`'s own options. */
export interface Edit {
  readonly call: number;
  readonly without: readonly string[];
  readonly replace?: Readonly<Record<string, string>>;
}

/** Takes out only the guilty sentences, where they are known and are not the whole piece. */
export function editWithout(call: number, pieces: readonly Piece[]): Edit {
  const rests = pieces.map(({ id, text, sentences }): [string, string] => {
    const lastFirst = sentences?.toSorted((a, b) => b.start - a.start);
    const rest = lastFirst?.reduce((kept, { start, end }) => kept.slice(0, start) + kept.slice(end).trimStart(), text);
    return [id, rest?.trim() ?? ''];
  });
  const without = rests.filter(([, rest]) => rest === '').map(([id]) => id);
  const shortened = rests.filter(([, rest]) => rest !== '');
  return { call, without, replace: shortened.length > 0 ? Object.fromEntries(shortened) : undefined };
}

export const describeEdit = ({ without, replace = {} }: Edit): string =>
  [...without, ...Object.keys(replace).map((id) => `part of ${id}`)].join(', ');

export async function forkRun(
  { entry, run }: OpenRun,
  setup: Setup,
  edit: Edit,
  signal: AbortSignal,
): Promise<OpenRun> {
  const own = endpoint.get();
  const runner = await buildRunner(setup, setup.isScripted ? scriptedModel('probe') : connect(own));
  const redact = setup.isScripted ? [] : secretsOf(own);
  // The playground's tools change nothing, so a call that was not recorded may run.
  const { recording } = await fork(runner, run.recording, { ...edit, tools: 'live', redact, signal });
  const bytes = new TextEncoder().encode(JSON.stringify(withSetup(recording, { ...setup, isFork: true })));
  return addRun(bytes, { origin: 'fork', label: `Without ${describeEdit(edit)}`, parentId: entry.id });
}

/** A fork tells no attached recorder, so the row is added here. */
function withSetup({ snapshot, ...rest }: Recording, data: Setup): Recording {
  const recorders = [...(snapshot?.recorders ?? []), { id: 'playground', name: SETUP_ROW, data }];
  return { ...rest, snapshot: snapshot && { ...snapshot, recorders } };
}
