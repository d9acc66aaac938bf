// Recordings that were made outside the page, as a user's are.

import { existsSync, readFileSync } from 'node:fs';
import { Agent, defineFact, defineSkill, defineTool, mock, recordRun } from 'agentfootprint-wasm';

const referenceFile = new URL('../../../shared/spec/reference-recording.json', import.meta.url);
export const referenceRecording = existsSync(referenceFile) ? readFileSync(referenceFile) : undefined;

export const scripted = (respond) => mock({ respond, chunkDelayMs: 0 });

/** It fetches `pages` pages, and then answers with the window that the last one states. */
const readerModel =
  (pages) =>
  ({ messages }) => {
    const last = messages.findLast(({ role }) => role === 'tool');
    const read = Number(last?.toolCallId.slice(1) ?? 0);
    if (read < pages) return { toolCalls: [{ id: `c${read + 1}`, name: 'fetch_page', args: { page: read + 1 } }] };
    return `You have ${/\d+ days/.exec(last.content)?.[0] ?? 'no time'}.`;
  };

export function reader(pages = 1, options = {}) {
  const fetchPage = defineTool({
    name: 'fetch_page',
    description: 'Fetches a page of the wiki.',
    execute: ({ page }) => `This is page ${page}. Refunds are open for 90 days. It was last edited in May.`,
  });
  return Agent.create({ provider: scripted(readerModel(pages)), model: 'small', maxIterations: pages + 1, ...options })
    .system('Answer from the wiki.')
    .fact(defineFact({ id: 'shop', data: 'We sell shoes.' }))
    .skill(defineSkill({ id: 'billing', description: 'Invoices.', body: 'Confirm the invoice number.' }))
    .tool(fetchPage);
}

export async function recorded(runner, message = 'How long is the refund window?', options = undefined) {
  const recorder = recordRun(runner, options);
  // A failure is in the recording.
  await runner.run(message).catch(() => {});
  return recorder;
}
