// Which words of two texts are not common to both.

import type { Range } from '../ui/Text.js';

/** Beyond this many cells, the table would take too long, and all between the common start and end is marked. */
const MOST_CELLS = 4_000_000;

export function wordDiff(first: string, second: string): [Range[], Range[]] {
  const [a, b] = [[...first.matchAll(/\S+/g)], [...second.matchAll(/\S+/g)]];
  let start = 0;
  while (start < Math.min(a.length, b.length) && a[start]?.[0] === b[start]?.[0]) start++;
  while (start < Math.min(a.length, b.length) && a.at(-1)?.[0] === b.at(-1)?.[0])
    [a, b].forEach((words) => words.pop());
  const [restOfA, restOfB] = [a.slice(start), b.slice(start)];
  const common = restOfA.length * restOfB.length > MOST_CELLS ? new Set() : longestCommon(restOfA, restOfB);
  const marked = (text: string, words: readonly RegExpExecArray[]): Range[] =>
    joined(
      text,
      words.filter((word) => !common.has(word)),
    );
  return [marked(first, restOfA), marked(second, restOfB)];
}

/** The words, of both lists, in their longest common subsequence. */
function longestCommon(a: readonly RegExpExecArray[], b: readonly RegExpExecArray[]): Set<unknown> {
  const lengths = new Uint16Array((a.length + 1) * (b.length + 1));
  const at = (i: number, j: number): number => lengths[i * (b.length + 1) + j] ?? 0;
  const isEqual = (i: number, j: number): boolean => a[i]?.[0] === b[j]?.[0];
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--)
      lengths[i * (b.length + 1) + j] = isEqual(i, j) ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
  }
  const common = new Set<unknown>();
  for (let [i, j] = [0, 0]; i < a.length && j < b.length;) {
    if (isEqual(i, j)) common.add(a[i++]).add(b[j++]);
    else if (at(i + 1, j) >= at(i, j + 1)) i++;
    else j++;
  }
  return common;
}

/** Neighbouring words become one range. */
function joined(text: string, words: readonly RegExpExecArray[]): Range[] {
  const ranges: { start: number; end: number }[] = [];
  for (const { index, 0: word } of words) {
    const last = ranges.at(-1);
    if (last && text.slice(last.end, index).trim() === '') last.end = index + word.length;
    else ranges.push({ start: index, end: index + word.length });
  }
  return ranges;
}
