// The context of a model call, from the journal if there is one, and else from the events.

import { useEffect, useState } from 'react';
import { wasmModule } from '../wasm.js';
import type { ContextAnswer, ContextQuestion } from './context-worker.js';
import { announcedPieces, compared } from './context.js';
import { journalOnly } from './journal-only.js';
import { previousCall, type Run } from './run.js';
import type { ModelSpan } from './spans.js';
import { messageOf } from './values.js';

const worker = new Worker(new URL('./context-worker.ts', import.meta.url), { type: 'module' });
const workerFailed = new Promise<never>((_, reject) => {
  worker.onerror = () => reject(new Error('The page could not start its worker.'));
});
let runInWorker: Run | undefined;
let queue: Promise<unknown> = Promise.resolve();

async function read(run: Run, span: ModelSpan): Promise<ContextAnswer> {
  const previous = previousCall(run, span);
  if (run.journal === undefined) {
    const before = previous && announcedPieces(run.recording, previous);
    return { context: { call: span.call, ...compared(announcedPieces(run.recording, span), before) } };
  }
  const subject =
    run === runInWorker ? undefined : { module: await wasmModule(), recording: journalOnly(run.recording) };
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ subject, call: span.call, previous: previous?.call } satisfies ContextQuestion, [port2]);
  runInWorker = run;
  const answered = new Promise<ContextAnswer>((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<ContextAnswer>) => resolve(data);
  });
  return Promise.race([answered, workerFailed]).finally(() => port1.close());
}

/** Until the answer for `span` is there, it gives the last one. Calls that were scrubbed past are never read. */
export function useCallContext(run: Run, span: ModelSpan): ContextAnswer | undefined {
  const [answer, setAnswer] = useState<ContextAnswer>();
  useEffect(() => {
    let isWanted = true;
    queue = queue.then(async () => {
      if (!isWanted) return;
      const found = await read(run, span).catch((error) => ({ call: span.call, error: messageOf(error) }));
      if (isWanted) setAnswer(found);
    });
    return () => {
      isWanted = false;
    };
  }, [run, span]);
  return answer;
}
