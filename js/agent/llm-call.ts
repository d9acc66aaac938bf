// A single model call, as a runner.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { RunnerBase } from '../runner/runner.js';
import { checkModelOptions, describeModel, type ModelOptions } from './model.js';

/** What `LLMCall.create` takes. */
export type LLMCallOptions = ModelOptions;

/** One model call with one message and no tools. It does not stream. */
export class LLMCall extends RunnerBase {
  /** Begins a definition, which `build()` ends. */
  static create(options: LLMCallOptions): LLMCallBuilder {
    return new LLMCallBuilder(options);
  }
}

/** Collects an `LLMCall`'s definition. */
export class LLMCallBuilder {
  readonly #options: LLMCallOptions;
  #systemPrompt: string | undefined;

  constructor(options: LLMCallOptions) {
    checkModelOptions('LLMCall.create()', options, {});
    if (typeof options.costBudget === 'object' && options.costBudget.onExceed === 'halt') {
      throw invalidArgument("An LLMCall makes one call, so its `costBudget` has nothing to halt. Use 'warn'.");
    }
    this.#options = { ...options };
  }

  /** Sets the system prompt, once. */
  system(text: string): this {
    is.check('system(): the prompt', text, is.string);
    if (this.#systemPrompt !== undefined)
      throw invalidArgument('system() was already called. Pass the whole prompt in one call.');
    this.#systemPrompt = text;
    return this;
  }

  /** Makes the runner. */
  build(): LLMCall {
    const options = this.#options;
    const { id = 'llm-call', name = 'LLMCall', groupTranslator, contextBudget } = options;
    const context = { systemPrompt: this.#systemPrompt ?? '', injections: [], tools: [], budget: { ...contextBudget } };
    return new LLMCall({
      kind: 'LLMCall',
      id,
      name,
      groupTranslator,
      describe: (slots) => ({ llmCall: { id, model: describeModel(options, slots), context } }),
    });
  }
}
