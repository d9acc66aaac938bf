// The providers that are implemented in the core, and how any provider is described to it.

import { boolean, checkFields, func, listOf, oneOf, string, toJson } from '../check.js';
import type { LLMResponse, ProviderDefinition, Role } from '../generated/types.js';
import { Queue } from '../host/queue.js';
import { Slots } from '../host/slots.js';
import { settling, Task, type TaskParts } from '../host/task.js';
import { contain } from '../host/values.js';
import { describeMessage } from './attachments.js';
import { checkRequest } from './request.js';
import type { LLMChunk, LLMHooks, LLMProvider, LLMRequest } from './types.js';

const ALL_ROLES: readonly Role[] = ['system', 'user', 'assistant'];

/** A runner calls one of these without leaving wasm. Its methods are for calling it yourself, or wrapping it. */
export abstract class NativeProvider implements LLMProvider {
  abstract readonly name: string;
  readonly carriesInMessages: readonly Role[] = ALL_ROLES;
  readonly carriesForcedToolChoice: boolean = true;
  readonly carriesOutputSchema: boolean = false;

  // Own properties, so that a wrapper can spread the provider.
  complete = (request: LLMRequest, hooks?: LLMHooks): Promise<LLMResponse> => this.#complete(request, hooks);
  stream = (request: LLMRequest, hooks?: LLMHooks): AsyncIterable<LLMChunk> => this.#stream(request, hooks);
  readonly #unpatched = [this.complete, this.stream];

  /** @internal */
  abstract describe(slots: Slots): ProviderDefinition;

  /** @internal What a direct call throws for the core's error. */
  protected failure(error: unknown): unknown {
    return error;
  }

  /** @internal A test may have replaced a method with a spy, which must then be called. */
  static isUnpatched(provider: LLMProvider): provider is NativeProvider {
    return (
      #unpatched in provider &&
      provider.#unpatched[0] === provider.complete &&
      provider.#unpatched[1] === provider.stream
    );
  }

  #complete(request: LLMRequest, hooks?: LLMHooks): Promise<LLMResponse> {
    return new Promise((resolve, reject) => {
      this.#call(request, hooks, {
        onEnd: settling(resolve, reject),
      });
    });
  }

  async *#stream(request: LLMRequest, hooks?: LLMHooks): AsyncGenerator<LLMChunk> {
    const chunks = new Queue<LLMChunk>();
    let tokenIndex = 0;
    const task = this.#call(request, hooks, {
      onChunk(text, isThinking) {
        const delta = isThinking ? { content: '', thinkingDelta: text } : { content: text };
        chunks.push({ tokenIndex: tokenIndex++, ...delta, done: false });
      },
      onEnd(isSuccess, outcome) {
        // A wrapped provider may not stream.
        const content = isSuccess && tokenIndex === 0 && (outcome as LLMResponse).content;
        if (content) chunks.push({ tokenIndex: tokenIndex++, content, done: false });
        if (isSuccess) chunks.push({ tokenIndex, content: '', done: true, response: outcome as LLMResponse });
        chunks.end(isSuccess ? {} : { error: outcome });
      },
    });
    try {
      yield* chunks;
    } finally {
      task.abort();
    }
  }

  #call(request: LLMRequest, hooks: LLMHooks | undefined, { onChunk, onEnd }: TaskParts): Task {
    checkRequest(request);
    const { signal, ...fields } = request;
    const messages = fields.messages.map(describeMessage);
    const [slots, json] = [new Slots(), toJson('The request', { ...fields, messages })];
    const definition = JSON.stringify(this.describe(slots));
    const notify = (_: unknown, report: unknown): void =>
      contain((told) => hooks?.onResilience?.(told), report as never);
    const task = new Task(slots, {
      onChunk,
      notify,
      onEnd: (isSuccess, outcome) => onEnd(isSuccess, isSuccess ? outcome : this.failure(outcome), undefined),
    });
    task.begin((exports) => exports.callProvider(task.id, task, definition, json, onChunk !== undefined));
    task.abortOn(signal);
    task.poll();
    return task;
  }
}

export function describeProvider(provider: LLMProvider, slots: Slots): ProviderDefinition {
  const rules = {
    name: string,
    complete: func,
    stream: func,
    carriesInMessages: listOf(oneOf(...ALL_ROLES, 'tool')),
    carriesForcedToolChoice: boolean,
    carriesOutputSchema: boolean,
  };
  checkFields('The provider', provider, rules, 'name', 'complete');
  if (NativeProvider.isUnpatched(provider)) return provider.describe(slots);
  const {
    name,
    carriesInMessages = ['user', 'assistant'],
    carriesForcedToolChoice = false,
    carriesOutputSchema = false,
  } = provider;
  const streams = provider.stream !== undefined;
  return {
    hosted: {
      name,
      slot: slots.add(provider),
      streams,
      carriesInMessages: [...carriesInMessages],
      carriesForcedTool: carriesForcedToolChoice,
      carriesOutputSchema,
    },
  };
}
