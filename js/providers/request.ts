// The request of a provider that is called directly.

import * as is from '../check.js';
import type { LLMRequest } from './types.js';

/** JSON would drop a function in silence, so the fields are checked before they are written. */
export function checkRequest(request: LLMRequest): void {
  const list = is.listOf(is.object);
  const rules = {
    model: is.string,
    systemPrompt: is.string,
    messages: list,
    tools: list,
    stop: is.listOf(is.string),
    temperature: is.finite,
    maxTokens: is.finite,
    thinking: is.object,
    toolChoice: is.object,
    outputSchema: is.object,
    signal: is.abortSignal,
  };
  is.checkFields('The request', request, rules, 'messages');
}
