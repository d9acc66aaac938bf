// A provider made of other providers.

import { AgentFootprintError } from '../errors.js';
import type { MemberDefinition, ProviderDefinition, ResiliencePolicy, Role } from '../generated/types.js';
import { Slots } from '../host/slots.js';
import { describeProvider, NativeProvider } from '../providers/native.js';
import type { LLMChunk, LLMHooks, LLMProvider, LLMRequest } from '../providers/types.js';
import { requireFullBuild } from '../wasm/full-build.js';
import * as is from '../check.js';
import { inspect, unwrapped } from './callbacks.js';

/** Each wrapper adds three levels to a definition, of which the core reads 128. */
const MAX_DEPTH = 32;

/** A wrapped provider. It always has `stream`. */
export interface ResilientProvider extends LLMProvider {
  stream(request: LLMRequest, hooks?: LLMHooks): AsyncIterable<LLMChunk>;
}

export interface Member {
  readonly provider: LLMProvider;
  readonly model?: string;
}

export function checkProvider(what: string, provider: LLMProvider): void {
  is.check(what, provider, [(value) => is.has(value, 'complete'), 'a provider, such as openai() or mock()']);
  // Only for its checks, so that a mistake is named where it is made.
  if (!(provider instanceof NativeProvider)) describeProvider(provider, new Slots());
}

export class Wrapper extends NativeProvider {
  readonly name: string;
  override readonly carriesInMessages: readonly Role[];
  override readonly carriesForcedToolChoice: boolean;
  override readonly carriesOutputSchema: boolean;
  readonly #depth: number;
  readonly #members: readonly [Member, ...Member[]];
  readonly #policy: (slots: Slots) => ResiliencePolicy;

  constructor(name: string, members: readonly [Member, ...Member[]], policy: (slots: Slots) => ResiliencePolicy) {
    super();
    const providers = members.map(({ provider }) => provider);
    this.#depth = 1 + providers.reduce((deepest, inner) => Math.max(deepest, #depth in inner ? inner.#depth : 0), 0);
    if (this.#depth > MAX_DEPTH)
      throw new AgentFootprintError('ERR_LIMIT', `A provider is wrapped more than ${MAX_DEPTH} deep.`);
    this.name = name;
    this.carriesInMessages = providers
      .map(({ carriesInMessages }): readonly Role[] => carriesInMessages ?? ['user', 'assistant'])
      .reduce((shared, roles) => shared.filter((role) => roles.includes(role)));
    this.carriesForcedToolChoice = providers.every((provider) => provider.carriesForcedToolChoice);
    this.carriesOutputSchema = providers.every((provider) => provider.carriesOutputSchema);
    this.#members = members;
    this.#policy = policy;
  }

  describe(slots: Slots): ProviderDefinition {
    requireFullBuild('A resilience wrapper');
    const describeMember = ({ provider, model }: Member): MemberDefinition => ({
      provider: describeProvider(provider, slots),
      model,
    });
    const [primary, ...fallbacks] = this.#members;
    return {
      resilient: {
        name: this.name,
        primary: describeMember(primary),
        fallbacks: fallbacks.map(describeMember),
        policy: this.#policy(slots),
        inspect: slots.add(inspect),
      },
    };
  }

  protected override failure(error: unknown): unknown {
    return unwrapped(error);
  }
}
