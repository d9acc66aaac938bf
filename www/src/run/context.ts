// What a model call saw, in the form that the panels show.

import type { ContextSlot, Piece, Recording } from 'agentfootprint-wasm/slim';
import type { Span, ToolRequest } from './spans.js';
import { isWithin, parentOf, pathOf } from './steps.js';
import { fieldsOf, textOf } from './values.js';

export interface ShownPiece extends Omit<Piece, 'source'> {
  readonly source: string;
  readonly toolRequests?: readonly ToolRequest[];
  readonly inputSchema?: unknown;
  /** Against the same runner's previous call. */
  readonly change?: 'new' | 'changed';
}

export interface ShownContext {
  readonly call: number;
  readonly pieces: readonly ShownPiece[];
  /** Absent if the recording cannot tell. */
  readonly leftOut?: readonly ShownPiece[];
  /** In the previous call, and not in this one. */
  readonly gone: readonly ShownPiece[];
}

export const SLOT_NAMES: Readonly<Record<ContextSlot, string>> = {
  'system-prompt': 'System prompt',
  messages: 'Messages',
  tools: 'Tools',
};

export function compared(
  pieces: readonly ShownPiece[],
  previous: readonly ShownPiece[] | undefined,
): Pick<ShownContext, 'pieces' | 'gone'> {
  if (previous === undefined) return { pieces, gone: [] };
  // A window shifts the positions of messages, so they are known by the stage that wrote them.
  const keyOf = ({ slot, id, runtimeStageId, source, sourceId }: ShownPiece): string =>
    slot === 'messages' && runtimeStageId ? `${runtimeStageId} ${source} ${sourceId}` : id;
  const before = new Map(previous.map((piece) => [keyOf(piece), piece.text]));
  const unchanged = new Set(previous.map((piece) => `${keyOf(piece)} ${piece.text}`));
  const now = new Set(pieces.map(keyOf));
  return {
    pieces: pieces.map((piece) =>
      unchanged.has(`${keyOf(piece)} ${piece.text}`)
        ? piece
        : { ...piece, change: before.has(keyOf(piece)) ? 'changed' : 'new' },
    ),
    gone: previous.filter((piece) => !now.has(keyOf(piece))),
  };
}

/** For a recording with no journal: the pieces that the runner announced before the call. */
export function announcedPieces({ events }: Recording, { stageId }: Span): ShownPiece[] {
  const owner = parentOf(pathOf(stageId));
  const isStart = ({ type }: { type: string }): boolean => type === 'agentfootprint.stream.llm_start';
  const pieces: ShownPiece[] = [];
  const start = events.findLastIndex((event) => isStart(event) && event.meta.runtimeStageId === stageId);
  for (let at = start - 1, event = events[at]; event; event = events[--at]) {
    const stage = textOf(event.meta.runtimeStageId);
    if (isStart(event) && pathOf(stage) === pathOf(stageId)) break;
    if (event.type !== 'agentfootprint.context.injected' || !isWithin(stage, owner)) continue;
    const { slot, source, sourceId, position, rawContent, contentSummary, reason } = fieldsOf(event.payload);
    const name = slot === 'messages' ? ['message', position] : [slot === 'tools' ? 'tool' : source, sourceId];
    pieces.push({
      id: name.map(textOf).filter(Boolean).join(':'),
      slot: slot as ContextSlot,
      source: textOf(source),
      sourceId: textOf(sourceId) || undefined,
      text: textOf(rawContent ?? contentSummary),
      reason: textOf(reason),
      runtimeStageId: '',
    });
  }
  return pieces.reverse();
}
