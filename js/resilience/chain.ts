// A list of providers, each of which stands in for the one before.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { observer, predicate } from './callbacks.js';
import type { FallbackProviderOptions, ProviderChoice } from './fallback.js';
import { checkProvider, type Member, type ResilientProvider, Wrapper } from './wrapper.js';

export function readChoices(where: string, choices: readonly ProviderChoice[]): [Member, ...Member[]] {
  const [first, ...rest] = Array.from(choices, (choice, at): Member => {
    const what = `${where}: provider ${at + 1}`;
    const hasModel = is.isObject(choice) && 'provider' in choice && !('complete' in choice);
    const member = hasModel ? { ...(choice as Member) } : { provider: choice };
    is.checkOptions<Member>(what, member, { provider: is.anything, model: is.text });
    checkProvider(what, member.provider);
    return member;
  });
  if (first === undefined) throw invalidArgument(`${where} needs at least one provider.`);
  return [first, ...rest];
}

export function chain(members: readonly [Member, ...Member[]], options: FallbackProviderOptions): ResilientProvider {
  const [shouldFallback, onFallback] = [predicate(options.shouldFallback), observer(options.onFallback)];
  return new Wrapper(options.name ?? members.map(({ provider }) => provider.name).join('|'), members, (slots) => ({
    fallback: { shouldFallback: slots.addOptional(shouldFallback), onFallback: slots.addOptional(onFallback) },
  }));
}
