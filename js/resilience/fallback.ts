// Asking another provider when one fails.

import * as is from '../check.js';
import type { LLMProvider } from '../providers/types.js';
import { chain, readChoices } from './chain.js';
import type { ResilientProvider } from './wrapper.js';

/** A provider, alone or with the model to ask it for. */
export type ProviderChoice =
  | LLMProvider
  | {
      /** The provider to ask. */
      readonly provider: LLMProvider;
      /** The model's name, as the provider knows it. */
      readonly model: string;
    };

/** When to go on to the next provider. */
export interface WithFallbackOptions {
  /** By default, anything but an abort. */
  readonly shouldFallback?: (error: unknown) => boolean | Promise<boolean>;
  /** Called before the next provider is. What it throws is ignored. */
  readonly onFallback?: (error: unknown) => unknown;
}

/** What `fallbackProvider` takes before its providers. */
export interface FallbackProviderOptions extends WithFallbackOptions {
  /** The providers' names, joined by `|`, by default. */
  readonly name?: string;
}

/** Asks `fallback` if `primary` fails before any output. */
export function withFallback(
  primary: ProviderChoice,
  fallback: ProviderChoice,
  options: WithFallbackOptions = {},
): ResilientProvider {
  is.checkOptions('withFallback()', options, { shouldFallback: is.func, onFallback: is.func });
  return chain(readChoices('withFallback()', [primary, fallback]), options);
}

/** Asks the providers from left to right, until one answers or fails after some output. */
export function fallbackProvider(...providers: readonly ProviderChoice[]): LLMProvider;
export function fallbackProvider(
  options: FallbackProviderOptions,
  ...providers: readonly ProviderChoice[]
): LLMProvider;
export function fallbackProvider(...args: readonly (FallbackProviderOptions | ProviderChoice)[]): LLMProvider {
  const [first] = args;
  const hasOptions = is.isObject(first) && !('complete' in first || 'provider' in first);
  const options = (hasOptions ? first : {}) as FallbackProviderOptions;
  is.checkOptions('fallbackProvider()', options, { name: is.text, shouldFallback: is.func, onFallback: is.func });
  const members = readChoices('fallbackProvider()', args.slice(hasOptions ? 1 : 0) as ProviderChoice[]);
  const isPlain = members.length === 1 && (options.name ?? members[0].model) === undefined;
  return isPlain ? members[0].provider : chain(members, options);
}
