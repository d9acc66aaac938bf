// Bodies of streamed Chat Completions responses, with the fields that OpenAI sends.
import { randomBytes } from 'node:crypto';

const SHARED_FIELDS = {
  object: 'chat.completion.chunk',
  created: 1750000000,
  model: 'bench-model',
  service_tier: 'default',
  system_fingerprint: 'fp_5c1e7a90b2',
};

export function answerStream(tokens) {
  return encode([{ role: 'assistant', content: '', refusal: null }, ...tokens.map((content) => ({ content }))], 'stop');
}

export function toolCallStream({ id, name, argsJson }) {
  const opening = { index: 0, id, type: 'function', function: { name, arguments: '' } };
  const fragments = argsJson.match(/.{1,6}/gsu).map((text) => ({ index: 0, function: { arguments: text } }));
  const deltas = [
    { role: 'assistant', content: null, tool_calls: [opening], refusal: null },
    ...fragments.map((fragment) => ({ tool_calls: [fragment] })),
  ];
  return encode(deltas, 'tool_calls');
}

function encode(deltas, finishReason) {
  // Each response needs an id of its own: LangGraph replaces an earlier message that has the same one.
  const envelope = { id: `chatcmpl-${randomBytes(14).toString('hex')}`, ...SHARED_FIELDS };
  const chunk = (delta, finish_reason) => ({
    ...envelope,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
    usage: null,
  });
  const usage = { prompt_tokens: 1000, completion_tokens: deltas.length, total_tokens: 1000 + deltas.length };
  const chunks = [
    ...deltas.map((delta) => chunk(delta, null)),
    chunk({}, finishReason),
    { ...envelope, choices: [], usage },
  ];
  return Buffer.from(
    [...chunks.map((data) => JSON.stringify(data)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''),
  );
}
