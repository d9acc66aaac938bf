// The options that every HTTP provider takes.

import * as is from '../check.js';
import type { EndpointDefinition } from '../generated/types.js';
import type { Slots } from '../host/slots.js';

/** Where a provider's requests go, and how. */
export interface HttpProviderOptions {
  /** The key, or a function that gives it and is called for each request. */
  readonly apiKey?: string | (() => string | Promise<string>);
  /** The API's root, such as `http://127.0.0.1:8080/v1`. In a browser it may be a path. */
  readonly baseURL?: string;
  /** Sent with each request, in place of our own of the same name. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Used instead of the global `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** How often to try again after a failure that may pass, if nothing was streamed yet. 2 by default. */
  readonly maxRetries?: number;
  /** How long the server may stay silent, in ms. 10 minutes by default. */
  readonly timeout?: number;
  /** More fields for the request body. They win over ours, objects are merged, and `null` removes a field. */
  readonly extraBody?: Readonly<Record<string, unknown>>;
  /** The model for a request whose model is the vendor's name, such as `openai`. */
  readonly defaultModel?: string;
  /** For a request that has no `maxTokens`. */
  readonly defaultMaxTokens?: number;
  /** Whether this server can be made to call a given tool, if you know better than the default. */
  readonly carriesForcedToolChoice?: boolean;
  /** Whether this server holds an answer to a JSON Schema, if you know better than the default. */
  readonly carriesOutputSchema?: boolean;
}

function isUsableUrl(value: unknown): boolean {
  if (typeof value !== 'string' || !/^\s*(https?:\/)?\//i.test(value)) return false;
  const page = (globalThis as { location?: Location }).location?.href;
  // `fetch` refuses a URL with a password, and quotes it in the error.
  return URL.canParse(value, page) && new URL(value, page).username + new URL(value, page).password === '';
}

/** It does not quote the URL, which may hold a key. */
function urlFault(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  return /\/\/[^/]*@/.test(value) ? 'a URL that holds a password' : 'a string of another form';
}

/** The rule for `extraBody`, given the fields that hold the conversation and the tools. */
export function extraBodyWithout(conversation: string, tools: string): is.Rule {
  return [
    (value) => is.isObject(value) && !(conversation in value || tools in value),
    `an object without \`${conversation}\` or \`${tools}\``,
  ];
}

export const HTTP_RULES: is.Rules<HttpProviderOptions> = {
  apiKey: [(value) => typeof value === 'string' || typeof value === 'function', 'a string or a function'],
  baseURL: [isUsableUrl, 'a URL that starts with http:// or https:// and holds no password', urlFault],
  headers: is.strings,
  fetch: is.func,
  maxRetries: is.count,
  timeout: is.positive,
  extraBody: /* @__PURE__ */ extraBodyWithout('messages', 'tools'),
  defaultModel: is.text,
  defaultMaxTokens: is.positiveInteger,
  carriesForcedToolChoice: is.boolean,
  carriesOutputSchema: is.boolean,
};

/** The rules, less that of an option which the vendor has no use for. */
export function httpRulesWithout<Key extends keyof HttpProviderOptions>(option: Key): Omit<typeof HTTP_RULES, Key> {
  return Object.fromEntries(Object.entries(HTTP_RULES).filter(([key]) => key !== option)) as typeof HTTP_RULES;
}

export function environment(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env?.[name] || undefined;
}

/** Where requests go, and whether a key from the environment may go with them. */
export interface Address {
  readonly url: string;
  readonly isVendor: boolean;
  /** It is the vendor's, or the environment names it. */
  readonly isTrusted: boolean;
}

/** The URL that was given, else the one in the environment's `variable`, else the vendor's. */
export function addressOf(
  given: string | undefined,
  vendorUrl: string,
  variable = '',
  named = environment(variable),
): Address {
  if (given === undefined && named !== undefined) is.check(variable, named, HTTP_RULES.baseURL);
  const url = (given ?? named ?? vendorUrl).trim();
  const isVendor = isWithin(url, vendorUrl.replace(/(?<=\/\/[^/]+)\/.*/, ''));
  return { url, isVendor, isTrusted: isVendor || (named !== undefined && isWithin(url, named)) };
}

/** A gateway may serve other parties under other paths, so the origin alone does not decide. */
function isWithin(url: string, base: string): boolean {
  const [inner, outer] = [url, base].map((text) => {
    const parsed = URL.canParse(text) ? new URL(text) : undefined;
    return parsed && `${parsed.origin}${parsed.pathname.replace(/\/*$/, '/')}`;
  });
  return outer !== undefined && inner?.startsWith(outer) === true;
}

/** The first of these variables that is set, unless `address` must not get it. */
export function keyFromEnvironment(address: Address, ...variables: string[]): string | undefined {
  return address.isTrusted ? variables.map(environment).find(Boolean) : undefined;
}

/** `path`, or only its last segment if the URL already ends in a version. */
export function versionedPath(url: string, path: string): string {
  return /\/v\d\w*\/*(\?|$)/.test(url) ? path.slice(path.lastIndexOf('/')) : path;
}

export function describeEndpoint(options: HttpProviderOptions, slots: Slots): EndpointDefinition {
  const { apiKey, baseURL, headers = {}, fetch, maxRetries, timeout } = options;
  return {
    baseUrl: baseURL,
    apiKey: typeof apiKey === 'string' ? apiKey : undefined,
    apiKeySource: typeof apiKey === 'function' ? slots.add(apiKey) : undefined,
    headers: Object.entries(headers),
    fetch: slots.addOptional(fetch),
    maxRetries,
    timeoutMs: timeout,
  };
}
