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
  /** More fields for the request body. They win over ours, and `null` removes one. */
  readonly extraBody?: Readonly<Record<string, unknown>>;
}

function isUsableUrl(value: unknown): boolean {
  if (typeof value !== 'string' || !/^\s*(https?:\/)?\//i.test(value)) return false;
  const page = (globalThis as { location?: Location }).location?.href;
  // `fetch` refuses a URL with a password, and quotes it in the error.
  return URL.canParse(value, page) && new URL(value, page).username + new URL(value, page).password === '';
}

export const HTTP_RULES: is.Rules<HttpProviderOptions> = {
  apiKey: [(value) => typeof value === 'string' || typeof value === 'function', 'a string or a function'],
  baseURL: [isUsableUrl, 'a URL that starts with http:// or https:// and holds no password'],
  headers: is.strings,
  fetch: is.func,
  maxRetries: is.count,
  timeout: is.positive,
  extraBody: [
    (value) => is.isObject(value) && !('messages' in value || 'tools' in value),
    'an object without `messages` or `tools`',
  ],
};

export function environment(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env?.[name] || undefined;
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
