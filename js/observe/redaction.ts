// The `redact` option. The core finds the strings, and only JavaScript can run the expressions.

import * as is from '../check.js';

/** Gives the start and end of each match in a text, or nothing if there is none. */
export type Finder = (text: string) => Uint32Array | undefined;

export const redactRule = /* @__PURE__ */ is.listOf(/* @__PURE__ */ is.either(is.text, is.regExp));

export function readRedaction(redact: readonly (string | RegExp)[] = []): {
  strings: string[];
  find: Finder | undefined;
} {
  const strings = redact.filter((pattern) => typeof pattern === 'string');
  const patterns = redact.flatMap((pattern) => (typeof pattern === 'string' ? [] : matchingAll(pattern)));
  return { strings, find: patterns.length > 0 ? (text) => matchesIn(text, patterns) : undefined };
}

/** A copy of `pattern` for which every match counts, whatever flags the user gave. */
export function matchingAll({ source, flags }: RegExp): RegExp {
  return new RegExp(source, `${flags.replace(/[gy]/g, '')}g`);
}

function matchesIn(text: string, patterns: readonly RegExp[]): Uint32Array | undefined {
  const offsets: number[] = [];
  for (const pattern of patterns) {
    for (const { 0: found, index } of text.matchAll(pattern))
      if (found !== '') offsets.push(index, index + found.length);
  }
  return offsets.length > 0 ? Uint32Array.from(offsets) : undefined;
}
