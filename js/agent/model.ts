// The options that every runner with a model takes.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { ContextBudget, ModelDefinition, PricingDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeProvider } from '../providers/native.js';
import type { LLMProvider } from '../providers/types.js';
import { RUNNER_RULES, type RunnerOptions } from '../runner/runner.js';

type TokenKind = 'input' | 'output' | 'cacheRead' | 'cacheWrite';

/** What tokens cost. */
export interface PricingTable {
  /** Names the table. */
  readonly name: string;
  /** In US dollars. */
  pricePerToken(model: string, kind: TokenKind): number;
}

/** A limit in US dollars for one run. A bare number only warns. */
export type CostBudget =
  | number
  | {
      /** The limit. */
      readonly usd: number;
      /** `warn` only fires an event. `halt` also ends the run, with its last text as the answer. */
      readonly onExceed: 'warn' | 'halt';
    };

/** Which model to call, and how. */
export interface ModelOptions extends RunnerOptions {
  /** What answers the calls, such as `openai()` or `mock()`. */
  readonly provider: LLMProvider;
  /** The model's name, as the provider knows it. */
  readonly model: string;
  /** How freely the model samples. 0 is the most repeatable. */
  readonly temperature?: number;
  /** The most tokens of one reply. */
  readonly maxTokens?: number;
  /** The sizes of the slots above which `context.budget_pressure` fires. Nothing is cut. */
  readonly contextBudget?: ContextBudget;
  /** Adds the text of the system prompt to `stream.llm_start`. */
  readonly recordSystemPrompt?: boolean;
  /** Prices each model call, and those of any runner that is a tool and has no table of its own. */
  readonly pricingTable?: PricingTable;
  /** It needs a `pricingTable`, and counts the runners that are tools too. */
  readonly costBudget?: CostBudget;
}

export function checkModelOptions<T extends ModelOptions>(
  where: string,
  options: T,
  more: is.Rules<Omit<T, keyof ModelOptions>>,
): void {
  const rules: is.Rules<ModelOptions> = {
    ...RUNNER_RULES,
    provider: [(value) => is.has(value, 'complete'), 'a provider, such as openai() or mock()'],
    model: is.text,
    temperature: is.finite,
    maxTokens: is.positiveInteger,
    contextBudget: is.object,
    recordSystemPrompt: is.boolean,
    pricingTable: [(value) => is.has(value, 'pricePerToken'), 'an object with a pricePerToken method'],
    costBudget: is.either(is.positive, is.object),
  };
  is.checkOptions<ModelOptions>(where, options, { ...rules, ...more }, 'provider', 'model');
  const { costBudget, pricingTable } = options;
  if (costBudget && !pricingTable) throw invalidArgument(`${where}: \`costBudget\` needs a \`pricingTable\`.`);
  if (typeof costBudget === 'object') {
    is.checkOptions(
      'costBudget',
      costBudget,
      { usd: is.positive, onExceed: is.oneOf('warn', 'halt') },
      'usd',
      'onExceed',
    );
  }
  is.checkOptions('contextBudget', options.contextBudget ?? {}, {
    systemPrompt: is.finite,
    messages: is.finite,
    tools: is.finite,
  });
}

export function describeModel(options: ModelOptions, slots: Slots): ModelDefinition {
  const { provider, model, temperature, maxTokens, recordSystemPrompt = false } = options;
  return {
    provider: describeProvider(provider, slots),
    model,
    temperature,
    maxTokens,
    recordSystemPrompt,
    thinking: 'builtIn',
    pricing: options.pricingTable && describePricing(options.pricingTable, options.costBudget, slots),
  };
}

function describePricing(table: PricingTable, budget: CostBudget | undefined, slots: Slots): PricingDefinition {
  const prices = ({ model, kinds }: { model: string; kinds: TokenKind[] }): number[] =>
    kinds.map((kind) => table.pricePerToken(model, kind));
  const { usd, onExceed } = typeof budget === 'object' ? budget : { usd: budget, onExceed: 'warn' };
  return { prices: slots.add(prices), budgetUsd: usd, halts: onExceed === 'halt' };
}
