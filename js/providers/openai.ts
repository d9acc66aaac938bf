// OpenAI's Chat Completions and Responses, and every server that speaks them.

import * as is from '../check.js';
import { addressOf, extraBodyWithout, HTTP_RULES, type HttpProviderOptions, keyFromEnvironment } from './http.js';
import { type BrowserOptions, onlyOne, RemoteProvider, type Vendor } from './remote.js';

const VENDOR_URL = 'https://api.openai.com/v1';

/** `apiKey` defaults to `OPENAI_API_KEY`, `baseURL` to `OPENAI_BASE_URL`, and `defaultModel` to `gpt-4o-mini`. */
export interface OpenAIProviderOptions extends HttpProviderOptions {
  /** The model takes the `developer` role and no temperature. By default, models named `o1`, `o3` and so on. */
  readonly reasoning?: boolean;
}

/** As for `openai`, but nothing is read from the environment. */
export interface BrowserOpenAIProviderOptions extends Omit<OpenAIProviderOptions, 'apiKey'>, BrowserOptions {
  /** Sent as `OpenAI-Organization`. */
  readonly organization?: string;
  /** `api-key` sends the key in the header of that name. `bearer` by default. */
  readonly authScheme?: 'bearer' | 'api-key';
}

/** Chat Completions at `address`. */
export function chatVendor(name: string, { reasoning }: OpenAIProviderOptions, address: Vendor['address']): Vendor {
  return {
    name,
    format: () => ({ chat: { reasoning } }),
    address,
    path: '/chat/completions',
    keyAdvice: address.isVendor
      ? 'Pass `apiKey` or set OPENAI_API_KEY; for a local server, pass `baseURL`.'
      : undefined,
    defaults: { defaultModel: 'gpt-4o-mini', carriesForcedToolChoice: address.isVendor },
    carriesSystemMessages: true,
  };
}

function fromEnvironment(name: string, options: OpenAIProviderOptions): Vendor {
  const vendor = chatVendor(name, options, addressOf(options.baseURL, VENDOR_URL, 'OPENAI_BASE_URL'));
  return { ...vendor, defaults: { ...vendor.defaults, apiKey: keyFromEnvironment(vendor.address, 'OPENAI_API_KEY') } };
}

/** OpenAI's Chat Completions, and every server that speaks it. */
export class OpenAIProvider extends RemoteProvider {
  constructor(options: OpenAIProviderOptions = {}) {
    is.checkOptions('openai()', options, { ...HTTP_RULES, reasoning: is.boolean });
    super(options, fromEnvironment('openai', options));
  }
}

/** OpenAI's Chat Completions, and every server that speaks it: llama.cpp, vLLM, Ollama, Groq, OpenRouter and more. */
export function openai(options?: OpenAIProviderOptions): OpenAIProvider {
  return new OpenAIProvider(options);
}

/** OpenAI's Responses API. */
export class OpenAIResponsesProvider extends RemoteProvider {
  constructor(options: OpenAIProviderOptions = {}) {
    const rules = { ...HTTP_RULES, extraBody: extraBodyWithout('input', 'tools'), reasoning: is.boolean };
    is.checkOptions('openaiResponses()', options, rules);
    const { reasoning } = options;
    const vendor = fromEnvironment('openai-responses', options);
    super(options, { ...vendor, format: () => ({ responses: { reasoning } }), path: '/responses' });
  }
}

/** OpenAI's Responses API, which keeps a model's reasoning from one tool call to the next. */
export function openaiResponses(options?: OpenAIProviderOptions): OpenAIResponsesProvider {
  return new OpenAIResponsesProvider(options);
}

/** Chat Completions, with nothing read from the environment. */
export class BrowserOpenAIProvider extends RemoteProvider {
  constructor(options: BrowserOpenAIProviderOptions) {
    const where = 'browserOpenai()';
    const rules = { reasoning: is.boolean, organization: is.text, authScheme: is.oneOf('bearer', 'api-key') };
    is.checkOptions(where, options, { ...HTTP_RULES, ...rules, apiUrl: HTTP_RULES.baseURL, _fetch: is.func }, 'apiKey');
    const { apiUrl, organization, authScheme } = options;
    const vendor = chatVendor(
      'browser-openai',
      options,
      addressOf(onlyOne(where, options, 'baseURL', 'apiUrl'), VENDOR_URL),
    );
    const headers = organization === undefined ? undefined : { 'openai-organization': organization };
    super(options, {
      ...vendor,
      path: apiUrl === undefined ? vendor.path : '',
      keyHeader: authScheme === 'api-key' ? authScheme : undefined,
      keyAdvice: vendor.keyAdvice && 'Pass `apiKey`.',
      defaults: { ...vendor.defaults, headers, fetch: onlyOne(where, options, 'fetch', '_fetch') },
    });
  }
}

/** Chat Completions, with nothing read from the environment. Visitors can read the key that you pass. */
export function browserOpenai(options: BrowserOpenAIProviderOptions): BrowserOpenAIProvider {
  return new BrowserOpenAIProvider(options);
}
