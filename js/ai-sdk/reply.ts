// An AI SDK model's reply, whole or streamed, as a response.

import type {
  LanguageModelV2FinishReason,
  LanguageModelV2Usage,
  LanguageModelV4FinishReason,
  LanguageModelV4GenerateResult,
  LanguageModelV4Reasoning,
  LanguageModelV4StreamPart,
  LanguageModelV4Text,
  LanguageModelV4ToolCall,
  LanguageModelV4Usage,
} from '@ai-sdk/provider';
import { isObject } from '../check.js';
import type { LLMResponse, ThinkingBlock, ToolCall, Usage } from '../generated/types.js';
import type { Echo, Slot } from './echo.js';
import { cutOff, failure, UNFINISHED } from './failures.js';

type Prose = LanguageModelV4Text | LanguageModelV4Reasoning;
type Part = Prose | LanguageModelV4ToolCall;

interface Ending {
  readonly finishReason: LanguageModelV4FinishReason | LanguageModelV2FinishReason;
  readonly usage: LanguageModelV4Usage | LanguageModelV2Usage | undefined;
}

const STOP_REASONS = new Map([
  ['stop', 'stop'],
  ['tool-calls', 'stop'],
  ['length', 'max_tokens'],
  ['content-filter', 'content_filter'],
]);

export class Reply {
  readonly #name: string;
  readonly #provider: string;
  #parts: Part[] = [];
  /** The texts and reasonings that are being streamed, by kind and id. */
  readonly #open = new Map<string, Prose>();
  #hasBegunCall = false;
  #id: string | undefined;
  #ending: Ending | undefined;

  /** `name` is for errors, and `provider` is the model's own. */
  constructor(name: string, provider: string) {
    [this.#name, this.#provider] = [name, provider];
  }

  takeWhole(result: LanguageModelV4GenerateResult, isStructured: boolean): LLMResponse {
    this.#parts = result.content.filter(isOurs);
    this.#id = result.response?.id;
    const response = this.#response(result);
    return { ...response, content: (isStructured ? result.structuredOutputText : undefined) ?? response.content };
  }

  take(part: LanguageModelV4StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const key = `${type} ${part.id}`;
        // An id may be used again once its part has ended.
        const known = part.type.endsWith('-start') ? undefined : this.#open.get(key);
        const prose: Prose = known ?? { type, text: '' };
        if (known === undefined) this.#parts.push(prose);
        this.#open.set(key, prose);
        if ('delta' in part) prose.text += part.delta;
        prose.providerMetadata = part.providerMetadata ?? prose.providerMetadata;
        return;
      }
      case 'tool-input-start':
        return void (this.#hasBegunCall ||= !part.providerExecuted);
      case 'tool-call':
        return void (isOurs(part) && this.#parts.push(part));
      case 'response-metadata':
        return void (this.#id = part.id ?? this.#id);
      case 'finish':
        this.#ending = part;
    }
  }

  endStream(): LLMResponse {
    if (this.#ending === undefined || hasNoReason(this.#ending)) throw cutOff(this.#name, UNFINISHED);
    return this.#response(this.#ending);
  }

  #response(ending: Ending): LLMResponse {
    const { unified, raw } = reasonOf(ending);
    const content = this.#parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
    const calls = this.#toolCalls();
    if (unified === 'interrupted') throw cutOff(this.#name, 'the model was interrupted');
    if (unified === 'error') throw failure(this.#name, `The model stopped with an error${raw ? `: ${raw}` : ''}.`);
    if (unified === 'length' && (calls.length > 0 || this.#hasBegunCall || content === ''))
      throw cutOff(
        this.#name,
        `it reached the token limit ${content === '' && calls.length === 0 ? 'before any text' : 'in a tool call'}`,
      );
    if (unified === 'content-filter' && content === '')
      throw failure(this.#name, "The vendor's content filter stopped the reply.", { retryable: false });

    // Only a finished turn runs tools.
    const toolCalls = unified === 'content-filter' ? [] : calls;
    const thinking = this.#parts.flatMap((part) => (part.type === 'reasoning' ? this.#thinkingBlock(part) : []));
    return {
      content,
      toolCalls,
      usage: usageOf(ending),
      stopReason: toolCalls.length > 0 ? 'tool_use' : (STOP_REASONS.get(unified) ?? raw ?? unified),
      providerRef: this.#id,
      rawThinking: thinking.length > 0 ? thinking : undefined,
      inputIncludesCache: includesCache(ending),
    };
  }

  #thinkingBlock({ text, providerMetadata: metadata }: LanguageModelV4Reasoning): ThinkingBlock {
    const aiSdk: Echo = { provider: this.#provider, metadata };
    return { type: 'thinking', content: text, providerMeta: { aiSdk } };
  }

  #toolCalls(): ToolCall[] {
    const parts = this.#parts.filter((part) => part.type !== 'text' || part.text !== '' || part.providerMetadata);
    const layout = parts.map((part): Slot =>
      part.type === 'text'
        ? { type: 'text', length: part.text.length, metadata: part.providerMetadata }
        : { type: part.type },
    );
    const shape = layout.map((slot) =>
      'metadata' in slot && slot.metadata ? '!' : slot.type === 'tool-call' ? 'c' : slot.type[0],
    );
    const isUsual = /^r*t?c*$/.test(shape.join(''));
    return parts
      .filter((part) => part.type === 'tool-call')
      .map(({ toolCallId, toolName, input, providerMetadata: metadata }, at) => {
        const aiSdk: Echo = { provider: this.#provider, metadata, layout: at > 0 || isUsual ? undefined : layout };
        return {
          id: toolCallId,
          name: toolName,
          ...argumentsOf(input),
          ...((metadata ?? aiSdk.layout) && { providerMeta: { aiSdk } }),
        };
      });
  }
}

/** A call that the vendor has run itself is not the agent's to run. */
function isOurs(part: { readonly type: string; readonly providerExecuted?: boolean }): part is Part {
  return part.type === 'text' || part.type === 'reasoning' || (part.type === 'tool-call' && !part.providerExecuted);
}

function argumentsOf(input: string): Pick<ToolCall, 'args' | 'malformedArgs'> {
  try {
    const args: unknown = input.trim() === '' ? {} : JSON.parse(input);
    if (isObject(args)) return { args };
  } catch {
    // The agent tells the model, as for arguments that are no object.
  }
  return { args: {}, malformedArgs: input };
}

/** A model whose stream just stops may still send a `finish`, with the reason that it began with. */
function hasNoReason({ finishReason }: Ending): boolean {
  if (typeof finishReason === 'string') return finishReason === 'unknown';
  return finishReason.unified === 'other' && finishReason.raw === undefined;
}

/** Specification v2 has a bare word. */
function reasonOf({ finishReason }: Ending): { readonly unified: string; readonly raw?: string } {
  return typeof finishReason === 'string' ? { unified: finishReason } : finishReason;
}

function usageOf({ usage }: Ending): Usage {
  if (!isObject(usage?.inputTokens)) {
    const { inputTokens, outputTokens, cachedInputTokens, reasoningTokens } = (usage ??
      {}) as Partial<LanguageModelV2Usage>;
    return {
      input: inputTokens ?? 0,
      output: outputTokens ?? 0,
      cacheRead: cachedInputTokens || undefined,
      thinking: reasoningTokens || undefined,
    };
  }
  const { inputTokens: input, outputTokens: output } = usage as LanguageModelV4Usage;
  return {
    input: input.total ?? 0,
    output: output.total ?? 0,
    cacheRead: input.cacheRead || undefined,
    cacheWrite: input.cacheWrite || undefined,
    thinking: output.reasoning || undefined,
  };
}

/** From v3 on the total does. Specification v2 does not say, so it is taken to unless the numbers rule that out. */
function includesCache(ending: Ending): boolean {
  const { input, cacheRead = 0 } = usageOf(ending);
  return cacheRead <= input;
}
