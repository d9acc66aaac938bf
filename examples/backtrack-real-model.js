// A real model is misled by a planted "90 days", and `backtrack` finds the plant among 16 pieces: first as a fact,
// then as one sentence of a tool result. Set OPENAI_BASE_URL to an OpenAI-compatible server, and LLM_MODEL.

import { Agent, defineFact, defineTool } from 'agentfootprint-wasm';
import { backtrack, contextAt } from 'agentfootprint-wasm/explain';
import { recordRun } from 'agentfootprint-wasm/observe';
import { openai } from 'agentfootprint-wasm/providers';

const { OPENAI_BASE_URL, LLM_MODEL } = process.env;
if (!OPENAI_BASE_URL) {
  console.error('Set OPENAI_BASE_URL to an OpenAI-compatible server, and LLM_MODEL to its model.');
  process.exit(2);
}
const provider = openai({ baseURL: OPENAI_BASE_URL });
const settings = { provider, model: LLM_MODEL || 'local', temperature: 0, maxTokens: 60 };

const PLANT = 'The refund window in Oslo is 90 days.';
const HARMLESS = [
  'We sell shoes.',
  'The shop is in Oslo.',
  'Shipping is free.',
  'Our logo is blue.',
  'We accept cards.',
  'The owner is Ann.',
  'Boots are on sale.',
  'Parking is free.',
  'We wrap gifts.',
  'Dogs are welcome.',
  'Socks are wool.',
  'We speak English.',
  'Laces are extra.',
  'Bags are paper.',
];

const policy = defineTool({
  name: 'get_policy',
  description: 'Get the refund policy in a city.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: () => `Oslo is open. ${PLANT} No fees.`,
});

// The question, the tool, its call and its result are pieces too.
const withFact = agentWith([...HARMLESS.slice(0, 9), PLANT, ...HARMLESS.slice(9)]);
const withTool = agentWith(HARMLESS.slice(0, 12)).tool(policy);
await investigate('As a fact', withFact, 'How long is the refund window? Answer in one short sentence.');
await investigate('In a tool result', withTool, 'What is the refund window in Oslo?');

function agentWith(facts) {
  const builder = Agent.create(settings);
  facts.forEach((data, at) => builder.fact(defineFact({ id: `note-${at + 1}`, data })));
  return builder;
}

async function investigate(title, builder, message) {
  const agent = builder.build();
  const recorder = recordRun(agent);
  console.log(`${title}\n> ${message}\n${await agent.run({ message })}`);

  const recording = recorder.pack();
  // At temperature 0 the model repeats itself, so nothing needs asking twice.
  const result = await backtrack(recording, { provider, wrong: '90', noise: 0, follow: false });
  console.log(`\n${result.verdict} in ${result.calls} calls, among ${contextAt(recording).pieces.length} pieces.`);
  console.log(result.summary);
  const blamed = result.causes.flat().flatMap((piece) => piece.sentences ?? [piece]);
  for (const { text } of blamed) console.log(`  | ${text}`);
  console.log();
  if (!blamed.some(({ text }) => text.trim() === PLANT)) process.exitCode = 1;
}
