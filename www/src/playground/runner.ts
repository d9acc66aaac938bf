// From a setup to a runner of the library.

import {
  Agent,
  defineFact,
  defineSkill,
  type LLMProvider,
  Parallel,
  type PricingTable,
  type Runner,
} from 'agentfootprint-wasm/slim';
import { retrieverOf } from './retriever.js';
import type { Prices, Setup } from './setup.js';
import { toolNamed } from './tools.js';

const pricingTableOf = ({ input, output }: Prices): PricingTable => ({
  name: 'playground',
  pricePerToken: (_model, kind) => (kind === 'output' ? output : input) / 1e6,
});

export async function buildRunner(setup: Setup, provider: LLMProvider): Promise<Runner> {
  const { model, prices, prompt, facts, skills, tools, reviewers } = setup;
  const retriever = setup.documents.length > 0 ? await retrieverOf(setup) : undefined;
  const agent = (id: string, system: string): Runner => {
    const builder = Agent.create({ id, provider, model, pricingTable: prices && pricingTableOf(prices) });
    builder.system(system).tools(tools.map(toolNamed));
    for (const { id, text } of facts) builder.fact(defineFact({ id, data: text }));
    for (const { id, description, text, tools } of skills) {
      builder.skill(
        defineSkill({ id, description, body: text, tools: tools.map(toolNamed), autoActivate: 'currentSkill' }),
      );
    }
    if (retriever) builder.rag(retriever);
    return builder.build();
  };
  if (reviewers.length === 0) return agent('agent', prompt);

  const review = Parallel.create({ id: 'review', name: 'Review' });
  for (const subject of reviewers) review.branch(subject, agent(subject, `${prompt} Your subject is ${subject}.`));
  return review
    .mergeWithFn((findings) => reviewers.map((subject) => `On ${subject}: ${findings[subject]}`).join('\n'))
    .build();
}
