// What an AI SDK model throws, as the errors that the library's own providers give and its wrappers understand.

import type { APICallError } from '@ai-sdk/provider';
import { isObject } from '../check.js';
import { ContextWindowExceededError, type ErrorCode, ProviderError } from '../errors.js';
import { messageOf } from '../host/values.js';

type Traits = Partial<Pick<ProviderError, 'status' | 'vendorCode' | 'retryable' | 'retryAfterMs' | 'cause'>>;

/** The AI SDK has no error of its own for this, so it is known by the vendors' words. */
const OVERFLOW = /context[_ ](length|window|size)|(prompt|input) is too long|exceeds the maximum number of tokens/i;
/** Errors that the same request would meet again. */
const LASTING =
  /^AI_(UnsupportedFunctionality|InvalidArgument|InvalidPrompt|LoadAPIKey|LoadSetting|NoSuch(Model|Provider))Error$/;

export const UNFINISHED = 'the stream ended before the model said that it had finished';

export function failure(
  provider: string,
  message: string,
  traits: Traits = {},
  code: ErrorCode = 'ERR_PROVIDER',
): ProviderError {
  const { cause, ...fields } = traits;
  const Class = code === 'ERR_CONTEXT_WINDOW_EXCEEDED' ? ContextWindowExceededError : ProviderError;
  const known = Object.entries(fields).filter(([, value]) => value !== undefined);
  const error = new Class(code, `[${provider}] ${message}`, cause === undefined ? undefined : { cause });
  return Object.assign(error, { provider }, Object.fromEntries(known));
}

export function refusal(provider: string, message: string): ProviderError {
  return failure(provider, message, { retryable: false }, 'ERR_UNSUPPORTED_OPTION');
}

export function cutOff(provider: string, how: string, cause?: unknown): ProviderError {
  return failure(provider, `The reply was cut off: ${how}.`, { retryable: false, cause }, 'ERR_STREAM_CUT_OFF');
}

export function brokenStream(provider: string, thrown: unknown): ProviderError {
  return cutOff(provider, `the stream broke (${messageOf(thrown)})`, thrown);
}

/** An `error` part of a stream. */
export function reportedFailure(provider: string, error: unknown): ProviderError {
  const isCutOff =
    (error as Error | null)?.name === 'AI_InvalidResponseDataError' && /without a finish/.test(messageOf(error));
  return isCutOff ? cutOff(provider, UNFINISHED, error) : callFailure(provider, error);
}

/** It reads fields rather than classes, because each AI SDK package may bring its own copy of them. */
export function callFailure(provider: string, cause: unknown): ProviderError {
  const { name = '', statusCode, isRetryable, responseHeaders, data } = Object(cause) as Partial<APICallError>;
  // The vendor's own report is the data of a refused call, or the whole of an error inside a stream.
  const report = Object(isObject(data) ? (data.error ?? data) : cause instanceof Error ? {} : cause) as Record<
    string,
    unknown
  >;
  const vendorCode = [report.code, report.type].find((label) => typeof label === 'string');
  const status =
    statusCode ??
    (typeof report.code === 'number' && report.code >= 400 && report.code < 600 ? report.code : undefined);
  const message = messageOf(cause) || `The server answered ${status ?? 'with an error'}.`;
  const traits = { status, vendorCode, cause, retryAfterMs: waitOf(responseHeaders) };

  if (status !== 429 && OVERFLOW.test(`${message} ${vendorCode}`))
    return failure(provider, message, { ...traits, retryable: false }, 'ERR_CONTEXT_WINDOW_EXCEEDED');
  if (name === 'AI_APICallError' && status === undefined && isRetryable)
    return failure(provider, message, { ...traits, retryable: true }, 'ERR_PROVIDER_UNREACHABLE');
  if (/^AI_(JSONParse|TypeValidation|InvalidResponseData)Error$/.test(name))
    return failure(provider, message, { ...traits, retryable: false }, 'ERR_MALFORMED_REPLY');
  return failure(provider, message, {
    ...traits,
    retryable: LASTING.test(name) || vendorCode === 'insufficient_quota' ? false : isRetryable,
  });
}

function waitOf(headers: Record<string, string> = {}): number | undefined {
  const [ms, after] = [headers['retry-after-ms'], headers['retry-after']];
  const waits = [Number(ms || NaN), Number(after || NaN) * 1000, Date.parse(after ?? '') - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
