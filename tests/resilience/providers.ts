// Providers that fail on cue.

import { vi } from 'vitest';
import { response } from '../support/agents.js';

export const REQUEST = { model: 'm', messages: [{ role: 'user', content: 'go' }] };
export const QUICK = { initialDelayMs: 1 };

export const failure = (status, more) => Object.assign(new Error(`failed with ${status}`), { status }, more);

/** Plays the steps in turn, and the last from then on. A step is a text, an error, or a list of both to stream. */
export function playing(name, ...steps) {
  const next = vi.fn(() => [steps.length > 1 ? steps.shift() : steps[0]].flat());
  return {
    name,
    calls: next.mock.calls,
    async complete(request) {
      const parts = next(request);
      for (const part of parts) if (typeof part !== 'string') throw part;
      return response(parts.join(''));
    },
    async *stream(request) {
      const parts = next(request);
      for (const content of parts) {
        if (typeof content !== 'string') throw content;
        yield { tokenIndex: 0, content, done: false };
      }
      yield { tokenIndex: 0, content: '', done: true, response: response(parts.join('')) };
    },
  };
}

/** A user's own wrapper, which the core cannot see through. */
export const opaque = (inner) => ({
  name: 'opaque',
  complete: (request, hooks) => inner.complete(request, hooks),
  stream: (request, hooks) => inner.stream(request, hooks),
});

export function reporting() {
  const reports = [];
  return { reports, hooks: { onResilience: (report) => reports.push(report) } };
}
