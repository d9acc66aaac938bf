// Calls `contextAt` off the page's thread. It reads the whole journal each time, which would stall scrubbing.

import { contextAt, init, type Recording } from 'agentfootprint-wasm/slim';
import { compared, type ShownContext, type ShownPiece } from './context.js';
import { messageOf } from './values.js';

export interface ContextQuestion {
  /** Sent with the first question about a recording. */
  readonly subject?: { readonly module: WebAssembly.Module; readonly recording: Recording };
  readonly call: number;
  readonly previous?: number;
}

export type ContextAnswer = { readonly context: ShownContext } | { readonly call: number; readonly error: string };

let recording: Recording;
let ready: Promise<void> | undefined;

function piecesAt(call: number): { pieces: ShownPiece[]; leftOut: ShownPiece[] } {
  const { pieces, leftOut, request } = contextAt(recording, call);
  let [message, tool] = [0, 0];
  return {
    leftOut,
    pieces: pieces.map((piece) => ({
      ...piece,
      toolRequests: piece.slot === 'messages' ? request.messages[message++]?.toolCalls : undefined,
      inputSchema: piece.slot === 'tools' ? request.tools?.[tool++]?.inputSchema : undefined,
    })),
  };
}

async function answer({ subject, call, previous }: ContextQuestion): Promise<ContextAnswer> {
  try {
    if (subject) [recording, ready] = [subject.recording, ready ?? init(subject.module)];
    await ready;
    const { pieces, leftOut } = piecesAt(call);
    return { context: { call, leftOut, ...compared(pieces, previous ? piecesAt(previous).pieces : undefined) } };
  } catch (error) {
    return { call, error: messageOf(error) };
  }
}

onmessage = async ({ data, ports }: MessageEvent<ContextQuestion>) => ports[0]?.postMessage(await answer(data));
