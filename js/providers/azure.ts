// Chat Completions on Azure, where a deployment stands for the model.

import * as is from '../check.js';
import { addressOf, environment, httpRulesWithout, keyFromEnvironment } from './http.js';
import { chatVendor, type OpenAIProviderOptions } from './openai.js';
import { type BrowserOptions, onlyOne, RemoteProvider, type Vendor } from './remote.js';

const AZURE_URL = /^https:\/\/[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(\/|$)/i;

/** `endpoint`, `apiKey`, `apiVersion` and `deployment` default to `AZURE_OPENAI_ENDPOINT` and so on. */
export interface AzureOpenAIProviderOptions extends Omit<OpenAIProviderOptions, 'defaultModel'> {
  /** Such as `https://my-resource.openai.azure.com`. `baseURL` is another name for it. */
  readonly endpoint?: string;
  /** Such as `2024-10-21`. */
  readonly apiVersion?: string;
  /** It answers every request, whatever the request's `model`. */
  readonly deployment?: string;
  /** `bearer` sends `apiKey` as a Microsoft Entra token. `api-key` by default. */
  readonly authScheme?: 'bearer' | 'api-key';
}

/** As for `azureOpenai`, but nothing is read from the environment. */
export interface BrowserAzureOpenAIProviderOptions
  extends Omit<AzureOpenAIProviderOptions, 'apiKey'>, Omit<BrowserOptions, 'apiUrl'> {
  readonly endpoint: string;
  readonly apiVersion: string;
  readonly deployment: string;
}

function azureRules(): is.Rules<AzureOpenAIProviderOptions> {
  const rules = httpRulesWithout('defaultModel');
  return {
    ...rules,
    reasoning: is.boolean,
    endpoint: rules.baseURL,
    apiVersion: is.text,
    deployment: [(value) => typeof value === 'string' && /[^.\s]/.test(value), 'the name of a deployment'],
    authScheme: is.oneOf('bearer', 'api-key'),
  };
}

function azureVendor(name: string, options: AzureOpenAIProviderOptions, defaults: Partial<Vendor['defaults']>): Vendor {
  const { endpoint = '', apiVersion = '', deployment = '', authScheme = 'api-key' } = options;
  const [, root = '', query] = /^([^?]*?)(?:\/openai)?\/*(?:\?(.*))?$/s.exec(endpoint.trim()) ?? [];
  is.checkFields(name, { apiVersion, deployment }, { apiVersion: is.wellFormed, deployment: is.wellFormed });
  const version = `api-version=${encodeURIComponent(apiVersion)}`;
  const url = `${root}/openai/deployments/${encodeURIComponent(deployment)}?${query ? `${query}&` : ''}${version}`;
  return {
    // Older versions of the API lack some of what OpenAI's own server has.
    ...chatVendor(name, options, { url, isVendor: false, isTrusted: false }),
    keyHeader: authScheme === 'bearer' ? undefined : authScheme,
    keyAdvice: AZURE_URL.test(url) ? 'Pass `apiKey` or set AZURE_OPENAI_API_KEY.' : undefined,
    defaults: { ...defaults, defaultModel: deployment, carriesForcedToolChoice: true, carriesOutputSchema: true },
  };
}

/** Chat Completions on Azure. */
export class AzureOpenAIProvider extends RemoteProvider {
  constructor(options: AzureOpenAIProviderOptions = {}) {
    const where = 'azureOpenai()';
    is.checkOptions(where, options, azureRules());
    const settings = {
      endpoint: onlyOne(where, options, 'endpoint', 'baseURL') ?? environment('AZURE_OPENAI_ENDPOINT'),
      apiVersion: options.apiVersion ?? environment('AZURE_OPENAI_API_VERSION'),
      deployment: options.deployment ?? environment('AZURE_OPENAI_DEPLOYMENT'),
    };
    is.checkFields(`${where}, with AZURE_OPENAI_*`, settings, azureRules(), ...Object.keys(settings));
    const vendorUrl = AZURE_URL.exec(settings.endpoint ?? '')?.[0] ?? '';
    const apiKey = keyFromEnvironment(
      addressOf(settings.endpoint, vendorUrl, 'AZURE_OPENAI_ENDPOINT'),
      'AZURE_OPENAI_API_KEY',
    );
    super(options, azureVendor('azure-openai', { ...options, ...settings }, { apiKey }));
  }
}

/** Chat Completions on Azure. */
export function azureOpenai(options?: AzureOpenAIProviderOptions): AzureOpenAIProvider {
  return new AzureOpenAIProvider(options);
}

/** Chat Completions on Azure, with nothing read from the environment. */
export class BrowserAzureOpenAIProvider extends RemoteProvider {
  constructor(options: BrowserAzureOpenAIProviderOptions) {
    const where = 'browserAzureOpenai()';
    is.checkOptions(
      where,
      options,
      { ...azureRules(), _fetch: is.func },
      'endpoint',
      'apiKey',
      'apiVersion',
      'deployment',
    );
    onlyOne(where, options, 'endpoint', 'baseURL');
    super(options, azureVendor('browser-azure-openai', options, { fetch: onlyOne(where, options, 'fetch', '_fetch') }));
  }
}

/** Chat Completions on Azure, with nothing read from the environment. Visitors can read the key that you pass. */
export function browserAzureOpenai(options: BrowserAzureOpenAIProviderOptions): BrowserAzureOpenAIProvider {
  return new BrowserAzureOpenAIProvider(options);
}
