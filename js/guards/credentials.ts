// Credentials for tools. They stay in JavaScript, and the core is told only what to mask.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { CredentialMode } from '../generated/types.js';
import type { Task } from '../host/task.js';

/** What a tool authenticates with. */
export interface Credential {
  /** The scheme, such as `bearer`. */
  readonly kind: string;
  /** The HTTP headers that present it. */
  toHeaders(): Record<string, string>;
}

/** What a credential provider is asked. */
export interface CredentialRequest {
  /** What the credential is for. */
  readonly service: string;
  /** What it must permit. */
  readonly scopes?: readonly string[];
  /** Whether it stands for the program or for the user. */
  readonly mode?: CredentialMode;
  /** From the run's identity. */
  readonly identity?: { readonly principal?: string; readonly tenant?: string };
}

/** A credential, or the place where the user can authorize one. */
export type CredentialResult =
  | {
      /** There is a credential. */
      readonly status: 'issued';
      /** What the tool gets. */
      readonly credential: Credential;
      /** When it lapses. */
      readonly expiresAt?: number;
    }
  | {
      /** The user must first authorize one. */
      readonly status: 'authorization-required';
      /** Where to send the user. */
      readonly authorizationUrl: string;
      /** Identifies that authorization. */
      readonly sessionId: string;
    };

/** Issues credentials. It is asked before each call of a tool that has `needs`. */
export interface CredentialProvider {
  /** Names the provider. */
  readonly id: string;
  /** Issues a credential, or says where the user can authorize one. */
  getCredential(request: CredentialRequest): Promise<CredentialResult>;
}

/** The secrets are not enumerable, so that logging or returning the credential does not show them. */
function credential<Secrets extends object>(
  kind: string,
  secrets: Secrets,
  sent: Record<string, string>,
): Credential & Secrets {
  const hidden = Object.fromEntries(Object.entries(secrets).map(([key, value]) => [key, { value: value as unknown }]));
  return Object.freeze(Object.defineProperties({ kind, toHeaders: () => ({ ...sent }) }, hidden)) as Credential &
    Secrets;
}

/** `authorization: Bearer <token>`. */
export function bearer(token: string): Credential & { readonly token: string } {
  is.check('bearer(): the token', token, is.text);
  return credential('bearer', { token }, { authorization: `Bearer ${token}` });
}

/** A key in a header of its own. */
export function apiKey(key: string, headerName = 'x-api-key'): Credential & { readonly key: string } {
  is.check('apiKey(): the key', key, is.text);
  is.check('apiKey(): the header name', headerName, is.text);
  return credential('apiKey', { key }, { [headerName]: key });
}

/** HTTP Basic authentication, in UTF-8. */
export function basic(
  username: string,
  password: string,
): Credential & { readonly username: string; readonly password: string } {
  is.check('basic(): the user name', username, [
    (value) => typeof value === 'string' && !value.includes(':'),
    'a string without a colon',
  ]);
  is.check('basic(): the password', password, is.string);
  const encoded = btoa(String.fromCharCode(...new TextEncoder().encode(`${username}:${password}`)));
  return credential('basic', { username, password }, { authorization: `Basic ${encoded}` });
}

/** Any headers. */
export function headers(all: Readonly<Record<string, string>>): Credential {
  is.check('headers(): the argument', all, is.strings);
  return credential('headers', {}, { ...all });
}

/** A provider with a fixed credential for each service. A string is a bearer token. */
export function staticTokens(
  tokens: Readonly<Record<string, string | Credential>>,
  options: { readonly id?: string; readonly expiresAt?: number } = {},
): CredentialProvider {
  is.check('staticTokens(): the tokens', tokens, is.object);
  is.checkOptions('staticTokens()', options, { id: is.text, expiresAt: is.finite });
  const rule = is.either(is.text, [(value) => is.has(value, 'toHeaders'), 'a credential']);
  const byService = new Map<string, Credential>();
  for (const [service, token] of Object.entries(tokens)) {
    is.check(`staticTokens(): the token for '${service}'`, token, rule);
    byService.set(service, typeof token === 'string' ? bearer(token) : token);
  }
  const { id = 'static-tokens', ...expiry } = options;
  return {
    id,
    getCredential({ service }) {
      const credential = byService.get(service);
      if (credential) return Promise.resolve({ status: 'issued', credential, ...expiry });
      return Promise.reject(invalidArgument(`There is no token for the service '${service}'.`));
    },
  };
}

const PUBLIC_HEADER = /^(accept.*|content-.*|user-agent|.*-version)$/i;

/** A scheme such as `Bearer` is no part of the secret, and nor is a cookie's name. */
function secretsIn(header: string, value: string): string[] {
  if (PUBLIC_HEADER.test(header)) return [];
  if (header.toLowerCase() !== 'cookie') return [value.replace(/^[A-Za-z-]+ /, '')];
  return value.split(';').map((cookie) => cookie.slice(cookie.indexOf('=') + 1).trim());
}

/** @internal Asks for the run's user, and has the secrets of the answer masked from then on. */
export async function fetchCredential(
  task: Task,
  provider: CredentialProvider,
  request: CredentialRequest,
): Promise<CredentialResult> {
  const { principal, tenant } = task.parts.identity ?? {};
  const identity = (principal ?? tenant) === undefined ? {} : { identity: { principal, tenant } };
  const result = await provider.getCredential({ ...request, ...identity });
  const where = "The credential provider's answer";
  is.checkFields(where, result, { status: is.oneOf('issued', 'authorization-required') }, 'status');
  if (result.status !== 'issued') {
    is.checkFields(where, result, { authorizationUrl: is.text, sessionId: is.string }, 'authorizationUrl', 'sessionId');
    return result;
  }
  is.checkFields(
    `${where}: the credential`,
    result.credential,
    { kind: is.text, toHeaders: is.func },
    'kind',
    'toHeaders',
  );
  const sent = Object.entries(result.credential.toHeaders()).flatMap(([name, value]) => secretsIn(name, String(value)));
  const { token, key, password } = result.credential as Partial<Record<'token' | 'key' | 'password', unknown>>;
  for (const secret of [...sent, token, key, password]) {
    if (typeof secret === 'string') task.enter((exports) => exports.keepSecret(task.id, secret));
  }
  return result;
}
