// Prompts and answers, in the conventions' JSON forms. Nothing here runs without `captureContent`.

import type { Attributes } from '@opentelemetry/api';
import type { AgentfootprintEvent } from '../events/types.js';
import type { ContextInjected, StreamToolStart } from '../generated/types.js';

export const CONTENT_EVENTS = ['context.injected', 'context.slot_composed', 'agent.turn_start'];

const FINISH_REASONS = new Map([
  ['tool_use', 'tool_call'],
  ['max_tokens', 'length'],
]);

const textParts = (content: string): object[] => (content === '' ? [] : [{ type: 'text', content }]);

export function inputMessage(content: string): Attributes {
  return { 'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: textParts(content) }]) };
}

export function outputMessage(content: string, stopReason = 'stop'): Attributes {
  const message = {
    role: 'assistant',
    parts: textParts(content),
    finish_reason: FINISH_REASONS.get(stopReason) ?? stopReason,
  };
  return { 'gen_ai.output.messages': JSON.stringify([message]) };
}

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : JSON.stringify(value);

/** What one invocation's next model call will see, from the pieces that it announces. */
export class Transcript {
  readonly #composed = new Map<string, ContextInjected[]>();
  #announced: ContextInjected[] = [];
  readonly #calls = new Map<string | undefined, StreamToolStart>();

  take({ type, payload }: AgentfootprintEvent): void {
    if (type === 'agentfootprint.context.injected') this.#announced.push(payload);
    if (type === 'agentfootprint.stream.tool_start') this.#calls.set(payload.toolCallId, payload);
    if (type === 'agentfootprint.context.slot_composed') {
      this.#composed.set(
        payload.slot,
        this.#announced.filter(({ slot }) => slot === payload.slot),
      );
      this.#announced = this.#announced.filter(({ slot }) => slot !== payload.slot);
    }
  }

  request(): Attributes {
    const instructions = this.#composed.get('system-prompt')?.flatMap(({ rawContent = '' }) => textParts(rawContent));
    const messages: { role: string; parts: object[] }[] = [];
    let asking: object[] | undefined;
    for (const { asRole: role = 'user', rawContent = '', sourceId: id } of this.#composed.get('messages') ?? []) {
      const parts =
        role === 'tool' ? [{ type: 'tool_call_response', id, response: rawContent }] : textParts(rawContent);
      const call = role === 'tool' && this.#calls.get(id);
      if (call) asking?.push({ type: 'tool_call', id, name: call.toolName, arguments: call.args });
      if (role === 'assistant') asking = parts;
      messages.push({ role, parts });
    }
    return {
      'gen_ai.system_instructions': instructions?.length ? JSON.stringify(instructions) : undefined,
      'gen_ai.input.messages': messages.length > 0 ? JSON.stringify(messages) : undefined,
    };
  }
}
