// The options that every runner with a model takes.

import * as is from '../check.js';
import type { ContextBudget, ModelDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeProvider } from '../providers/native.js';
import type { LLMProvider } from '../providers/types.js';
import { RUNNER_RULES, type RunnerOptions } from '../runner/runner.js';

/** Which model to call, and how. */
export interface ModelOptions extends RunnerOptions {
  readonly provider: LLMProvider;
  readonly model: string;
  readonly temperature?: number;
  readonly maxTokens?: number;
  readonly contextBudget?: ContextBudget;
  /** Adds the text of the system prompt to `stream.llm_start`. */
  readonly recordSystemPrompt?: boolean;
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
  };
  is.checkOptions<ModelOptions>(where, options, { ...rules, ...more }, 'provider', 'model');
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
  };
}
