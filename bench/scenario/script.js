import { createWriter } from './text.js';

const SYSTEM_PROMPT_CHARS = 2048;

/** The whole conversation, written before any clock starts: one tool call per step, then an answer. */
export function writeScript({
  steps,
  resultChars,
  answerTokens = 12,
  toolCount = 10,
  alphabet = 'ascii',
  objectResults,
}) {
  const { word, passage } = createWriter(alphabet);
  const list = (length, make) => Array.from({ length }, (_, index) => make(index));

  const tools = list(toolCount, (index) => ({
    name: `lookup_${index}`,
    description: passage(80),
    inputSchema: {
      type: 'object',
      properties: { query: { type: 'string' }, step: { type: 'integer' } },
      required: ['query', 'step'],
      additionalProperties: false,
    },
  }));

  const calls = list(steps, (step) => {
    const args = { query: passage(24), step };
    return { id: `call_${step}`, name: tools[step % toolCount].name, args, argsJson: JSON.stringify(args) };
  });

  const objectResult = (step) => ({
    step,
    rows: list(4, (id) => ({ id, score: 1 / (id + 2), tags: [word(), word()], text: passage(resultChars >> 3) })),
    summary: passage(resultChars >> 2),
  });
  const results = list(steps, (step) => (objectResults ? objectResult(step) : passage(resultChars)));

  const tokens = list(answerTokens, (index) => (index === 0 ? word() : ` ${word()}`));
  const answer = tokens.join('');
  return { system: passage(SYSTEM_PROMPT_CHARS), message: passage(60), tools, calls, results, tokens, answer };
}

/**
 * The step that a conversation has reached, from its length without the system prompt: the user's message, then a call
 * and a result per step. It costs the same at any length, and needs no state that overlapping runs would share.
 */
export const stepAt = (messageCount) => (messageCount - 1) / 2;
