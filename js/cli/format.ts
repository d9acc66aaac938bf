// Explanations as lines for a terminal.

import type { ContextAtCall } from '../explain/inspect.js';
import type { BacktrackResult, CallSummary, JournalData, LLMResponse, Piece, RunDiff } from '../generated/types.js';

const BRIEF_CHARS = 160;

/** Recorded text must not move the cursor or change colours. */
export function plain(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function brief(text: string): string {
  const chars = [
    ...text
      .slice(0, 4 * BRIEF_CHARS)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return chars.length > BRIEF_CHARS ? `${chars.slice(0, BRIEF_CHARS - 1).join('')}…` : chars.join('');
}

function indented(text: string, margin: string): string[] {
  return text === '' ? [] : text.split(/\r?\n/).map((line) => margin + line);
}

function said(reply: Pick<LLMResponse, 'content'> & Partial<LLMResponse>): string {
  const calls = (reply.toolCalls ?? []).map(({ name, args }) => `${name}(${JSON.stringify(args)})`);
  return [reply.content, ...calls].filter((part) => part !== '').join(' ');
}

function heading({ id, reason, toolName, runtimeStageId, masked }: Piece): string {
  return `${id}  (${reason}${toolName ? ` of ${toolName}` : ''}; ${runtimeStageId}${masked ? '; masked' : ''})`;
}

export function formatRun(
  run: Pick<JournalData, 'runner' | 'input' | 'output' | 'failure'> & { calls: readonly CallSummary[] },
): string[] {
  const lines = [`${run.runner.kind} '${run.runner.id}'`, `Message: ${brief(run.input.message)}`, ''];
  for (const { call, path, model, pieces, reply } of run.calls) {
    const tokens = reply ? `, ${reply.usage.input} tokens in, ${reply.usage.output} out` : '';
    lines.push(
      `Call ${call}${path && ` in ${path}`}: ${model}, ${pieces} pieces${tokens}`,
      `  ${reply ? brief(said(reply)) : '(no reply)'}`,
    );
  }
  const ending = run.failure
    ? `Failed: ${run.failure.message}`
    : typeof run.output === 'string'
      ? `Answer: ${run.output}`
      : 'The run had not ended.';
  return [...lines, '', ending];
}

export function formatContext({ call, runtimeStageId, pieces, leftOut, request, reply }: ContextAtCall): string[] {
  const textOf = (piece: Piece, at: number): string =>
    piece.role === 'assistant' ? said(request.messages[at] ?? { content: piece.text }) : piece.text;
  const section = (title: string, listed: readonly Piece[]): string[] =>
    listed.length === 0
      ? []
      : [
          '',
          title,
          ...listed.flatMap((piece, at) => [
            `  ${heading(piece)}`,
            ...indented(textOf(piece, listed === leftOut ? -1 : at), '    | '),
          ]),
        ];
  const inSlot = (slot: Piece['slot']): Piece[] => pieces.filter((piece) => piece.slot === slot);
  return [
    `Call ${call} (${runtimeStageId}), to ${request.model}`,
    ...section('System prompt', inSlot('system-prompt')),
    ...section('Messages', inSlot('messages')),
    ...section('Tools', inSlot('tools')),
    ...section('Left out', leftOut),
    ...(reply ? ['', 'Reply', ...indented(said(reply), '    | ')] : []),
  ];
}

export function formatDiff({ same, changes }: RunDiff): string[] {
  if (same) return ['The runs are the same.'];
  return changes.flatMap(({ summary, before = '', after = '' }) => [
    summary,
    ...indented(before, '  - '),
    ...indented(after, '  + '),
  ]);
}

export function formatBacktrack(result: BacktrackResult): string[] {
  const quote = (piece: Piece): string[] => [
    `  ${heading(piece)}`,
    ...(piece.sentences ?? [piece]).map(({ text }) => `    | ${brief(text)}`),
  ];
  const sets = (title: string, listed: readonly (readonly Piece[])[]): string[] =>
    listed.flatMap((set) => (set.length > 0 ? ['', title, ...set.flatMap(quote)] : []));
  const { verdict, summary, causes, suspects, missing, chain, carriers, residual, notes, calls, usage } = result;
  return [
    `${verdict}: ${summary}`,
    ...sets('Cause', causes),
    ...sets('Suspect, not confirmed', suspects),
    ...sets('Missing', [missing]),
    ...chain.flatMap((link) => [
      '',
      `${link.pieceId} came from the ${link.question} of call ${link.call}: ${link.verdict}`,
      ...link.causes.flat().flatMap(quote),
    ]),
    ...sets('Signed reasoning that could carry a cause', [carriers]),
    '',
    ...notes,
    ...(residual
      ? [
          `Without the causes, ${residual.wrong} of ${residual.probes} answers were wrong: a rate of at most ${Math.round(residual.atMost * 100)}%.`,
        ]
      : []),
    `${calls} model calls, ${usage.input} tokens in, ${usage.output} out.`,
  ];
}
