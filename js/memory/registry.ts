// How each memory describes itself. An agent needs only this, so one without memory loads no more.

import type { MemoryDescription } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import type { LLMProvider } from '../providers/types.js';

/** The agent that a memory is described for. */
export interface MemoryHost {
  readonly slots: Slots;
  readonly provider: LLMProvider;
  readonly model: string;
}

export const memories = /* @__PURE__ */ new WeakMap<object, (host: MemoryHost) => MemoryDescription>();
