// A stand-in for a model. Its reply is a function of the request alone, so that backtrack and fork find real causes.

import { type LLMProvider, type LLMRequest, mock, type MockReply } from 'agentfootprint-wasm/slim';
import { fieldsOf } from '../run/values.js';
import type { Prices } from './setup.js';
import { bestMatch, sentencesOf } from './words.js';

export const SCRIPTED_MODEL = 'scripted';

/** Made up, so that the cost columns have something to show. */
export const SCRIPTED_PRICES: Prices = { input: 3, output: 15 };

export const SCRIPTED_RULES = [
  'It reads the skill whose description best matches the question.',
  'It calls each offered tool for which the question has an id, such as A-1042.',
  'It judges a refund by the last “N days” rule that it was given.',
  'It reviews code by rules of the form “For style, flag `x` because …”.',
  'Otherwise it quotes the tool results, and the sentence that best matches the question.',
  'It obeys “Sign as …” in the prompt.',
];

const ID_PATTERNS = new Map([
  ['order', /\bA-\d+/],
  ['invoice', /\bINV-\d+/],
  ['parcel', /\bP-\d+/],
]);

/** The waits are only there so that a person can follow. */
export function scriptedModel(pace: 'run' | 'probe'): LLMProvider {
  const waits = pace === 'run' ? { thinkingMs: 350, chunkDelayMs: 30 } : { thinkingMs: 140, chunkDelayMs: 0 };
  return mock({ name: SCRIPTED_MODEL, respond, ...waits });
}

function respond(request: LLMRequest): MockReply {
  const question = request.messages.find(({ role }) => role === 'user')?.content ?? '';
  const call = nextCall(request, question);
  if (call) return { toolCalls: [{ id: `call-${request.messages.length}`, ...call }] };

  const known = sentencesOf(request.systemPrompt ?? '');
  const results = request.messages
    .filter(({ role, toolName }) => role === 'tool' && toolName !== 'read_skill')
    .map(({ content }) => content)
    // What backtrack leaves in place of a result that it takes out.
    .filter((content) => content !== '[no information]');
  const answer = review(question, known) ?? judgeRefund(question, known, results) ?? quote(question, known, results);
  const signature = /\bSign as ([^.\n]+)/i.exec(request.systemPrompt ?? '')?.[1];
  return signature ? `${answer} — ${signature}` : answer;
}

function nextCall({ messages, tools = [] }: LLMRequest, question: string) {
  const called = new Set(messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ name }) => name)));
  for (const { name, description, inputSchema } of tools.filter(({ name }) => !called.has(name))) {
    const [field = ''] = Object.keys(fieldsOf(inputSchema.properties));
    const value =
      name === 'read_skill'
        ? bestMatch(question, description.match(/^- .*/gm) ?? [])?.match(/^- (.+?): /)?.[1]
        : ID_PATTERNS.get(field)?.exec(question)?.[0];
    if (value !== undefined) return { name, args: { [field]: value } };
  }
  return undefined;
}

function review(code: string, known: readonly string[]): string | undefined {
  const subject = /Your subject is (\w+)/.exec(known.join(' '))?.[1];
  const findings = known.flatMap((sentence) => {
    const [, about, term = '', reason] = /^For (\w+), flag `(.+?)` because (.+)/i.exec(sentence) ?? [];
    return about && (subject ?? about) === about.toLowerCase() && code.includes(term)
      ? [`Avoid ${term}, as ${reason}`]
      : [];
  });
  return findings.join(' ') || (subject && 'Nothing to flag.');
}

function judgeRefund(question: string, known: readonly string[], results: readonly string[]): string | undefined {
  if (!/\b(refund|return)/i.test(question) || !question.includes('?')) return undefined;
  const window = known
    .findLast((rule) => /\b(refund|return)/i.test(rule) && /\d+ days/.test(rule))
    ?.match(/(\d+) days/);
  if (!window) return undefined;
  const policy = `Our refund window is ${window[0]}`;
  const age = /delivered (\d+) days ago/.exec(results.join(' '))?.[1];
  if (age === undefined) return [...results, `${policy}.`].join(' ');
  return Number(age) <= Number(window[1])
    ? `Yes, you can. ${policy}, and your order was delivered ${age} days ago.`
    : `Sorry, no. ${policy}, and your order was delivered ${age} days ago.`;
}

function quote(question: string, known: readonly string[], results: readonly string[]): string {
  // Sentences that address the model are instructions, and not for the customer.
  const statements = known.filter(
    (sentence) => !/\b(you|your|if the customer)\b|^<|^(Read|Sign|Answer) /i.test(sentence),
  );
  const told = results.map((result) =>
    result.startsWith('declined by human') ? 'A colleague declined that, so I have not done it.' : result,
  );
  return [...told, bestMatch(question, statements) ?? ''].join(' ').trim() || 'I was told nothing about that.';
}
