// Amazon Bedrock's Converse API.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import {
  type Address,
  addressOf,
  environment,
  extraBodyWithout,
  HTTP_RULES,
  type HttpProviderOptions,
  keyFromEnvironment,
} from './http.js';
import { onlyOne, RemoteProvider } from './remote.js';

/** What signs a request to AWS. */
export interface AwsCredentials {
  /** Identifies the key pair. */
  readonly accessKeyId: string;
  /** Signs each request. */
  readonly secretAccessKey: string;
  /** Comes with temporary credentials. */
  readonly sessionToken?: string;
}

/** `apiKey` is a Bedrock API key, and defaults to `AWS_BEARER_TOKEN_BEDROCK`. `defaultMaxTokens` is 4,096 by default. */
export interface BedrockProviderOptions extends HttpProviderOptions {
  /** `AWS_REGION` or `AWS_DEFAULT_REGION` by default. */
  readonly region?: string;
  /**
   * Signs requests, in place of `apiKey`. A function is called for each request, so any provider of
   * `@aws-sdk/credential-providers` will do. By default, `AWS_ACCESS_KEY_ID` and its kin.
   */
  readonly credentials?: AwsCredentials | (() => AwsCredentials | Promise<AwsCredentials>);
}

const regionName: is.Rule = [
  (value) => typeof value === 'string' && /^[a-z\d-]+$/.test(value),
  'a region such as us-east-1',
];

function credentialsFromEnvironment(address: Address): AwsCredentials | undefined {
  const [accessKeyId, secretAccessKey, sessionToken] = ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN'].map(
    (name) => keyFromEnvironment(address, `AWS_${name}`),
  );
  return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
}

/** Only what signs. An SDK's object may hold more. */
function essentials({ accessKeyId, secretAccessKey, sessionToken }: AwsCredentials): AwsCredentials {
  return { accessKeyId, secretAccessKey, sessionToken };
}

/** A signature covers the URL as `fetch` will send it. */
function signable(url: string): string {
  const { origin, pathname, search } = new URL(url, (globalThis as { location?: Location }).location?.href);
  if (search !== '') throw invalidArgument('bedrock(): with `credentials`, `baseURL` must have no query.');
  return origin + pathname;
}

/** Amazon Bedrock's Converse API. */
export class BedrockProvider extends RemoteProvider {
  constructor(options: BedrockProviderOptions = {}) {
    const where = 'bedrock()';
    const extraBody = extraBodyWithout('messages', 'toolConfig');
    is.checkOptions(where, options, {
      ...HTTP_RULES,
      extraBody,
      region: regionName,
      credentials: is.either(is.object, is.func),
    });
    if (is.isObject(options.credentials)) {
      const rules = { accessKeyId: is.text, secretAccessKey: is.text, sessionToken: is.string };
      is.checkFields(`${where}: \`credentials\``, options.credentials, rules, 'accessKeyId', 'secretAccessKey');
    }
    const { region = environment('AWS_REGION') ?? environment('AWS_DEFAULT_REGION') ?? '' } = options;
    is.check(`${where}: \`region\`, or else AWS_REGION,`, region, regionName);

    const address = addressOf(
      options.baseURL,
      `https://bedrock-runtime.${region}.amazonaws.com`,
      'AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
    );
    const isGiven = onlyOne(where, options, 'apiKey', 'credentials') !== undefined;
    const apiKey = isGiven ? undefined : keyFromEnvironment(address, 'AWS_BEARER_TOKEN_BEDROCK');
    const signer = isGiven || apiKey ? options.credentials : credentialsFromEnvironment(address);
    const [credentials, source] =
      typeof signer === 'function' ? [undefined, () => signer()] : [signer && essentials(signer)];
    super(options, {
      name: 'bedrock',
      format: (slots) => ({ bedrock: { region, credentials, credentialsSource: slots.addOptional(source) } }),
      address: signer ? { ...address, url: signable(address.url) } : address,
      path: '/model',
      keyAdvice:
        address.isVendor && !signer ? 'Pass `apiKey` or `credentials`, or set AWS_BEARER_TOKEN_BEDROCK.' : undefined,
      defaults: {
        apiKey,
        defaultModel: 'anthropic.claude-sonnet-4-5-20250929-v1:0',
        defaultMaxTokens: 4096,
        // Only some of its models can.
        carriesOutputSchema: false,
      },
      carriesSystemMessages: false,
    });
  }
}

/** A model on Amazon Bedrock, with an API key or with AWS credentials. */
export function bedrock(options?: BedrockProviderOptions): BedrockProvider {
  return new BedrockProvider(options);
}
