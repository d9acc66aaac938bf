// An AI SDK language model as a provider.

import type { LanguageModelV4, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { LLMResponse } from '../generated/types.js';
import { onAbort } from '../host/abort.js';
import { contain, ignore } from '../host/values.js';
import type { LLMChunk, LLMProvider, LLMRequest } from '../providers/types.js';
import { brokenStream, callFailure, reportedFailure } from './failures.js';
import { Reply } from './reply.js';
import { callOptions } from './request.js';
import type { AiSdkModel, AiSdkModels, AiSdkOptions, AiSdkWarning } from './types.js';

const RULES: is.Rules<AiSdkOptions> = {
  name: is.text,
  providerOptions: [
    (value) => is.isObject(value) && Object.values(value).every(is.isObject),
    "an object of each vendor's settings, such as { openai: { user: 'ann' } }",
  ],
  topP: is.finite,
  topK: is.finite,
  presencePenalty: is.finite,
  frequencyPenalty: is.finite,
  seed: [Number.isInteger, 'an integer'],
  carriesForcedToolChoice: is.boolean,
  carriesOutputSchema: is.boolean,
  onWarning: is.func,
};

/**
 * Makes a provider of an AI SDK language model, which then answers every call. Given an AI SDK provider instead, it asks
 * that for the model which the runner's `model` names.
 *
 * @example
 * Agent.create({ provider: aiSdk(mistral), model: 'mistral-small-latest' });
 */
export function aiSdk(
  source: AiSdkModel | AiSdkModels,
  options: AiSdkOptions = {},
): Required<Pick<LLMProvider, 'stream'>> & LLMProvider {
  is.checkOptions('aiSdk()', options, RULES);
  const fixed = typeof source === 'function' || is.has(source, 'languageModel') ? undefined : checked(source);
  const {
    name = fixed?.provider ?? 'ai-sdk',
    carriesForcedToolChoice = true,
    carriesOutputSchema = (fixed as { supportsStructuredOutputs?: unknown } | undefined)?.supportsStructuredOutputs !==
      false,
    onWarning,
    ...settings
  } = options;
  const modelFor = ({ model }: LLMRequest): LanguageModelV4 =>
    fixed ??
    checked(
      'languageModel' in source ? source.languageModel(model as never) : (source as (id: string) => unknown)(model),
    );
  const warn = (warnings: readonly object[] = []): void =>
    warnings.forEach((warning) => contain((told) => onWarning?.(told), warning as AiSdkWarning));
  /** So that the call is priced by the model that made it. */
  const credited = (response: LLMResponse, request: LLMRequest): LLMResponse =>
    fixed && fixed.modelId !== request.model
      ? { ...response, answeredBy: { provider: name, model: fixed.modelId } }
      : response;

  async function complete(request: LLMRequest): Promise<LLMResponse> {
    const model = await attempt(name, request, () => modelFor(request));
    const call = await callOptions(name, model, request, settings);
    const result = await attempt(name, request, () => model.doGenerate(call));
    warn(result.warnings);
    return credited(new Reply(name, model.provider).takeWhole(result, request.outputSchema !== undefined), request);
  }

  async function* stream(request: LLMRequest): AsyncGenerator<LLMChunk> {
    const model = await attempt(name, request, () => modelFor(request));
    const call = await callOptions(name, model, request, settings);
    const opened = await attempt(name, request, () => model.doStream(call));
    const reply = new Reply(name, model.provider);
    let tokenIndex = 0;
    for await (const part of partsOf(name, opened.stream, request.signal)) {
      if (part.type === 'error') throw reportedFailure(name, part.error);
      if (part.type === 'stream-start') warn(part.warnings);
      reply.take(part);
      if (part.type === 'text-delta' && part.delta)
        yield { tokenIndex: tokenIndex++, content: part.delta, done: false };
      if (part.type === 'reasoning-delta' && part.delta)
        yield { tokenIndex: tokenIndex++, content: '', thinkingDelta: part.delta, done: false };
    }
    yield { tokenIndex, content: '', done: true, response: credited(reply.endStream(), request) };
  }

  return { name, carriesForcedToolChoice, carriesOutputSchema, complete, stream };
}

/** The three versions differ in little that is used here, and the code that meets a difference handles it. */
function checked(model: unknown): LanguageModelV4 {
  if (!is.has(model, 'doGenerate') || !is.has(model, 'doStream')) {
    const advice = typeof model === 'string' ? " For a model's id, pass its provider, such as `gateway`." : '';
    throw invalidArgument(
      `aiSdk() needs an AI SDK language model or provider, but got ${is.describe(model)}.${advice}`,
    );
  }
  const { specificationVersion } = model as AiSdkModel;
  if (!['v2', 'v3', 'v4'].includes(specificationVersion))
    throw invalidArgument(
      `aiSdk() takes models of specification v2, v3 or v4, but this one is of ${specificationVersion}.`,
    );
  is.checkFields('aiSdk(): the model', model, { provider: is.string, modelId: is.string }, 'provider', 'modelId');
  return model as LanguageModelV4;
}

async function attempt<T>(name: string, { signal }: LLMRequest, call: () => T | PromiseLike<T>): Promise<T> {
  try {
    signal?.throwIfAborted();
    return await call();
  } catch (thrown) {
    signal?.throwIfAborted();
    throw callFailure(name, thrown);
  }
}

/** The stream is cancelled however the reading ends, which also stops a local model that ignores the signal. */
async function* partsOf(
  name: string,
  stream: ReadableStream<LanguageModelV4StreamPart>,
  signal: AbortSignal | undefined,
): AsyncGenerator<LanguageModelV4StreamPart> {
  const reader = stream.getReader();
  const cancel = (): void => void reader.cancel(signal?.reason).catch(ignore);
  const release = signal && onAbort(signal, cancel);
  try {
    signal?.throwIfAborted();
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch (thrown) {
    signal?.throwIfAborted();
    throw brokenStream(name, thrown);
  } finally {
    release?.();
    cancel();
  }
  signal?.throwIfAborted();
}
