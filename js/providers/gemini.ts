// Google's Gemini models, on the Gemini API and on Vertex AI.

import * as is from '../check.js';
import {
  addressOf,
  environment,
  extraBodyWithout,
  HTTP_RULES,
  type HttpProviderOptions,
  keyFromEnvironment,
  versionedPath,
} from './http.js';
import { onlyOne, RemoteProvider, type Vendor } from './remote.js';

const segment: is.Rule = [
  (value) => typeof value === 'string' && /^[a-z\d][a-z\d-]*$/i.test(value),
  'letters, digits and hyphens',
];

/** `apiKey` defaults to `GEMINI_API_KEY` or `GOOGLE_API_KEY`, and `defaultModel` to `gemini-2.5-flash`. */
export interface GeminiProviderOptions extends HttpProviderOptions {
  /** Whether to use Vertex AI. By default, if there is a `project`, a `location` or an `accessToken`. */
  readonly vertexai?: boolean;
  /** `GOOGLE_CLOUD_PROJECT` by default. */
  readonly project?: string;
  /** `GOOGLE_CLOUD_LOCATION` by default, else `global`. */
  readonly location?: string;
  /** An OAuth token in place of `apiKey`, or a function that gives one and is called for each request. */
  readonly accessToken?: HttpProviderOptions['apiKey'];
  /** `v1beta` by default, and `v1beta1` on Vertex AI. */
  readonly apiVersion?: string;
}

type Route = Pick<Vendor, 'address' | 'path' | 'keyAdvice'> & { readonly apiKey?: string };

function geminiApi({ baseURL, apiVersion }: GeminiProviderOptions): Route {
  const address = addressOf(baseURL, 'https://generativelanguage.googleapis.com', 'GOOGLE_GEMINI_BASE_URL');
  return {
    address,
    path: apiVersion ? `/${apiVersion}/models` : versionedPath(address.url, '/v1beta/models'),
    keyAdvice: 'Pass `apiKey` or set GEMINI_API_KEY.',
    apiKey: keyFromEnvironment(address, 'GEMINI_API_KEY', 'GOOGLE_API_KEY'),
  };
}

function vertexAi(options: GeminiProviderOptions): Route {
  const { project = environment('GOOGLE_CLOUD_PROJECT'), apiVersion = 'v1beta1' } = options;
  const { location = environment('GOOGLE_CLOUD_LOCATION') ?? 'global' } = options;
  is.checkFields('gemini(), with GOOGLE_CLOUD_*', { project, location }, { project: segment, location: segment });
  const regional = ['us', 'eu'].includes(location) ? `aiplatform.${location}.rep` : `${location}-aiplatform`;
  const host = location === 'global' ? 'aiplatform' : regional;
  const address = addressOf(options.baseURL, `https://${host}.googleapis.com`, 'GOOGLE_VERTEX_BASE_URL');
  const scope = project === undefined ? '' : `/projects/${project}/locations/${location}`;
  return {
    address,
    path: `/${apiVersion}${scope}/publishers/google/models`,
    keyAdvice: 'For Vertex AI, pass `accessToken` or `apiKey`.',
    apiKey: keyFromEnvironment(address, 'GOOGLE_API_KEY'),
  };
}

function usesVertex({ vertexai, project, location, accessToken, apiKey, baseURL }: GeminiProviderOptions): boolean {
  if (vertexai === false && (project ?? location) !== undefined)
    throw is.unsupported('gemini() with `vertexai: false`', project === undefined ? 'location' : 'project');
  // Many environments name a project for reasons of their own, so a key or an address outweighs that.
  const isGeminiApi =
    (apiKey ?? baseURL ?? environment('GEMINI_API_KEY') ?? environment('GOOGLE_API_KEY')) !== undefined;
  return (
    vertexai ??
    (project ?? location ?? accessToken ?? (isGeminiApi ? undefined : environment('GOOGLE_CLOUD_PROJECT'))) !==
      undefined
  );
}

/** Google's Gemini models. */
export class GeminiProvider extends RemoteProvider {
  constructor(options: GeminiProviderOptions = {}) {
    is.checkOptions('gemini()', options, {
      ...HTTP_RULES,
      extraBody: extraBodyWithout('contents', 'tools'),
      vertexai: is.boolean,
      project: segment,
      location: segment,
      accessToken: HTTP_RULES.apiKey,
      apiVersion: segment,
    });
    const { address, path, keyAdvice, apiKey } = usesVertex(options) ? vertexAi(options) : geminiApi(options);
    super(options, {
      name: 'gemini',
      format: () => 'gemini',
      address,
      path,
      keyHeader: options.accessToken === undefined ? 'x-goog-api-key' : undefined,
      keyAdvice: address.isVendor ? keyAdvice : undefined,
      defaults: {
        apiKey: onlyOne('gemini()', options, 'apiKey', 'accessToken') ?? apiKey,
        defaultModel: 'gemini-2.5-flash',
        carriesOutputSchema: true,
      },
      carriesSystemMessages: false,
    });
  }
}

/** Google's Gemini models, on the Gemini API or on Vertex AI. */
export function gemini(options?: GeminiProviderOptions): GeminiProvider {
  return new GeminiProvider(options);
}
