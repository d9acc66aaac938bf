// Choosing a provider by configuration.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { anthropic, browserAnthropic } from './anthropic.js';
import { azureOpenai, browserAzureOpenai } from './azure.js';
import { bedrock } from './bedrock.js';
import { gemini } from './gemini.js';
import { environment } from './http.js';
import { mock } from './mock.js';
import { ollama } from './ollama.js';
import { browserOpenai, openai, openaiResponses } from './openai.js';
import type { LLMProvider } from './types.js';

const FACTORIES = {
  mock,
  openai,
  'openai-responses': openaiResponses,
  'azure-openai': azureOpenai,
  anthropic,
  gemini,
  ollama,
  bedrock,
  'browser-openai': browserOpenai,
  'browser-azure-openai': browserAzureOpenai,
  'browser-anthropic': browserAnthropic,
};

/** The `name` of one of the library's providers. */
export type ProviderKind = keyof typeof FACTORIES;

/** A `kind`, and the options of the provider of that name. */
export type CreateProviderOptions = {
  [Kind in ProviderKind]: {
    /** Which provider to make. */
    readonly kind: Kind;
  } & Exclude<Parameters<(typeof FACTORIES)[Kind]>[0], string | undefined>;
}[ProviderKind];

/** The provider that `kind` names, with the other options. */
export function createProvider(options: CreateProviderOptions): LLMProvider {
  is.checkFields('createProvider()', options, { kind: is.oneOf(...Object.keys(FACTORIES)) }, 'kind');
  const { kind, ...own } = options;
  return (FACTORIES[kind] as (options: object) => LLMProvider)(own);
}

/** A provider, and the `model` to pass along with it. */
export interface ProviderFromEnv {
  /** Pass it to `Agent.create`. */
  readonly provider: LLMProvider;
  /** The model that goes with it. */
  readonly model: string;
  /** Which provider was found. */
  readonly kind: ProviderKind;
}

/**
 * The first provider for which the environment is set up: `OLLAMA_MODEL`; `AZURE_OPENAI_API_KEY` with
 * `AZURE_OPENAI_ENDPOINT`; `ANTHROPIC_API_KEY`; `OPENAI_API_KEY` or `OPENAI_BASE_URL`; `GEMINI_API_KEY`.
 * The last three take their model from `LLM_MODEL`.
 */
export function providerFromEnv(options: { readonly fallbackToMock?: boolean } = {}): ProviderFromEnv {
  is.checkOptions('providerFromEnv()', options, { fallbackToMock: is.boolean });
  const choose = (kind: ProviderKind, model: string = kind): ProviderFromEnv => {
    return { provider: (FACTORIES[kind] as () => LLMProvider)(), model, kind };
  };
  const [local, model] = [environment('OLLAMA_MODEL'), environment('LLM_MODEL')];
  if (local) return { provider: ollama(local), model: local, kind: 'ollama' };
  if (environment('AZURE_OPENAI_API_KEY') && environment('AZURE_OPENAI_ENDPOINT'))
    return choose('azure-openai', environment('AZURE_OPENAI_DEPLOYMENT'));
  if (environment('ANTHROPIC_API_KEY')) return choose('anthropic', model);
  if (environment('OPENAI_API_KEY') || environment('OPENAI_BASE_URL')) return choose('openai', model);
  if (environment('GEMINI_API_KEY')) return choose('gemini', model);
  if (options.fallbackToMock) return choose('mock');
  throw invalidArgument(
    'providerFromEnv() found no provider. Set OLLAMA_MODEL, AZURE_OPENAI_API_KEY with AZURE_OPENAI_ENDPOINT, ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or pass `fallbackToMock`.',
  );
}
