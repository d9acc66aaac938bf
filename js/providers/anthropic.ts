// Anthropic's Messages API, and every server that speaks it.

import * as is from '../check.js';
import {
  type Address,
  addressOf,
  HTTP_RULES,
  type HttpProviderOptions,
  keyFromEnvironment,
  versionedPath,
} from './http.js';
import { type BrowserOptions, onlyOne, RemoteProvider, type Vendor } from './remote.js';

const VENDOR_URL = 'https://api.anthropic.com';
/** From this version on, the key is a bearer token and there is no `temperature`. */
const SECOND_VERSION = '2026-10-21';

/**
 * `apiKey` defaults to `ANTHROPIC_API_KEY`, `baseURL` to `ANTHROPIC_BASE_URL`, `defaultModel` to
 * `claude-sonnet-4-5-20250929`, and `defaultMaxTokens` to 4,096.
 */
export interface AnthropicProviderOptions extends HttpProviderOptions {
  /** `false` allows one tool call in a turn. */
  readonly parallelToolCalls?: boolean;
  /** Sent as `anthropic-version`. `2023-06-01` by default. */
  readonly apiVersion?: string;
  /** `api-key` sends the key as `x-api-key`, and is the default before version `2026-10-21`. */
  readonly authScheme?: 'bearer' | 'api-key';
}

/** As for `anthropic`, but nothing is read from the environment. */
export interface BrowserAnthropicProviderOptions extends Omit<AnthropicProviderOptions, 'apiKey'>, BrowserOptions {}

function anthropicRules(): is.Rules<AnthropicProviderOptions> {
  return {
    ...HTTP_RULES,
    parallelToolCalls: is.boolean,
    apiVersion: [(value) => typeof value === 'string' && /^[!-~]+$/.test(value), 'a version such as 2023-06-01'],
    authScheme: is.oneOf('bearer', 'api-key'),
  };
}

function anthropicVendor(
  name: string,
  options: AnthropicProviderOptions,
  address: Address,
  defaults: HttpProviderOptions,
): Vendor {
  const { parallelToolCalls, apiVersion = '2023-06-01' } = options;
  const isFirstVersion = apiVersion < SECOND_VERSION;
  const { authScheme = isFirstVersion ? 'api-key' : 'bearer' } = options;
  return {
    name,
    format: () => ({ anthropic: { parallelToolCalls, takesTemperature: isFirstVersion } }),
    address,
    path: versionedPath(address.url, '/v1/messages'),
    keyHeader: authScheme === 'api-key' ? 'x-api-key' : undefined,
    keyAdvice: address.isVendor ? 'Pass `apiKey` or set ANTHROPIC_API_KEY.' : undefined,
    defaults: {
      ...defaults,
      defaultModel: 'claude-sonnet-4-5-20250929',
      defaultMaxTokens: 4096,
      headers: { 'anthropic-version': apiVersion, ...defaults.headers },
    },
    carriesSystemMessages: false,
  };
}

/** Anthropic's Messages API. */
export class AnthropicProvider extends RemoteProvider {
  constructor(options: AnthropicProviderOptions = {}) {
    is.checkOptions('anthropic()', options, anthropicRules());
    const address = addressOf(options.baseURL, VENDOR_URL, 'ANTHROPIC_BASE_URL');
    super(
      options,
      anthropicVendor('anthropic', options, address, { apiKey: keyFromEnvironment(address, 'ANTHROPIC_API_KEY') }),
    );
  }
}

/** Anthropic's Messages API, and every server that speaks it. */
export function anthropic(options?: AnthropicProviderOptions): AnthropicProvider {
  return new AnthropicProvider(options);
}

/** Anthropic's Messages API, with the header by which Anthropic allows calls from a page. */
export class BrowserAnthropicProvider extends RemoteProvider {
  constructor(options: BrowserAnthropicProviderOptions) {
    const where = 'browserAnthropic()';
    is.checkOptions(where, options, { ...anthropicRules(), apiUrl: HTTP_RULES.baseURL, _fetch: is.func }, 'apiKey');
    const address = addressOf(onlyOne(where, options, 'baseURL', 'apiUrl'), VENDOR_URL);
    const vendor = anthropicVendor('browser-anthropic', options, address, {
      headers: { 'anthropic-dangerous-direct-browser-access': 'true' },
      fetch: onlyOne(where, options, 'fetch', '_fetch'),
    });
    const path = options.apiUrl === undefined ? vendor.path : '';
    super(options, { ...vendor, path, keyAdvice: vendor.keyAdvice && 'Pass `apiKey`.' });
  }
}

/** Anthropic's Messages API, called from a page. Visitors can read the key that you pass. */
export function browserAnthropic(options: BrowserAnthropicProviderOptions): BrowserAnthropicProvider {
  return new BrowserAnthropicProvider(options);
}
