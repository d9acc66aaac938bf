// What the providers that speak HTTP have in common.

import * as is from '../check.js';
import type { ProviderDefinition, Role, WireFormat } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { type Address, describeEndpoint, type HttpProviderOptions } from './http.js';
import { NativeProvider } from './native.js';

/** What a vendor's provider adds to the user's options. */
export interface Vendor {
  readonly name: string;
  readonly format: (slots: Slots) => WireFormat;
  readonly address: Address;
  /** What follows the address. */
  readonly path: string;
  /** `authorization` by default, where the key is a bearer token. */
  readonly keyHeader?: string;
  /** How to supply a key, if one is needed. */
  readonly keyAdvice?: string;
  /** What the options fall back on. Its `headers` are added to theirs. */
  readonly defaults: HttpProviderOptions & { readonly defaultModel: string };
  /** Whether `system` messages can stand within the conversation. */
  readonly carriesSystemMessages: boolean;
}

/** The key of a provider for the browser, where there is no environment, and the two names that only those have. */
export interface BrowserOptions {
  /** The vendor's key. Whoever can open the page can read it. */
  readonly apiKey: NonNullable<HttpProviderOptions['apiKey']>;
  /** The whole URL to post to, in place of `baseURL`. */
  readonly apiUrl?: string;
  /** Another name for `fetch`. */
  readonly _fetch?: HttpProviderOptions['fetch'];
}

/** A model behind HTTP. */
export abstract class RemoteProvider extends NativeProvider {
  readonly name: string;
  override readonly carriesInMessages: readonly Role[];
  override readonly carriesForcedToolChoice: boolean;
  override readonly carriesOutputSchema: boolean;
  readonly #vendor: Vendor;
  readonly #isModelChosen: boolean;
  readonly #options: Vendor['defaults'];

  /** @internal */
  constructor(options: HttpProviderOptions, vendor: Vendor) {
    super();
    const { name, address, defaults } = vendor;
    const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
    const headers = { ...defaults.headers, ...options.headers };
    this.#options = { ...defaults, ...given, headers, baseURL: address.isVendor ? undefined : address.url };
    this.#vendor = vendor;
    this.#isModelChosen = 'defaultModel' in given;
    this.name = name;
    this.carriesInMessages = vendor.carriesSystemMessages ? ['system', 'user', 'assistant'] : ['user', 'assistant'];
    this.carriesForcedToolChoice = this.#options.carriesForcedToolChoice ?? true;
    this.carriesOutputSchema = this.#options.carriesOutputSchema ?? address.isVendor;
  }

  /** @internal */
  describe(slots: Slots): ProviderDefinition {
    const { name, format, address, path, keyHeader = 'authorization', keyAdvice, carriesSystemMessages } = this.#vendor;
    const { defaultModel, defaultMaxTokens, extraBody } = this.#options;
    const remote = {
      name,
      format: format(slots),
      endpoint: describeEndpoint(this.#options, slots),
      vendorUrl: address.url,
      path,
      keyHeader,
      keyAdvice,
      defaultModel,
      isModelChosen: this.#isModelChosen,
      defaultMaxTokens,
      extraBody: is.toJson('`extraBody`', extraBody),
      carriesSystemMessages,
      carriesForcedTool: this.carriesForcedToolChoice,
      carriesOutputSchema: this.carriesOutputSchema,
    };
    return { remote };
  }
}

/** The one of these options that is set. They mean the same, so a second would be ignored. */
export function onlyOne<T extends object, Key extends keyof T & string>(
  where: string,
  options: T,
  ...names: Key[]
): T[Key] | undefined {
  const [first, second] = names.filter((name) => options[name] !== undefined);
  if (second !== undefined) throw is.unsupported(where, second, `It was given \`${first}\` too; pass only one.`);
  return first && options[first];
}
