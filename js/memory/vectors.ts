// Checking and comparing vectors.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { inCore } from './core.js';

const MAX_DIMENSIONS = 65_536;
/** The largest 32-bit float. */
const MAX_MAGNITUDE = 3.4e38;

function faultOf(value: unknown): string | undefined {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) return is.describe(value);
  const { length } = value as ArrayLike<unknown>;
  if (!(length <= MAX_DIMENSIONS)) return `${length} long`;
  for (let at = 0; at < length; at++) {
    const part = (value as ArrayLike<unknown>)[at];
    if (typeof part !== 'number' || !(Math.abs(part) <= MAX_MAGNITUDE)) return `${is.describe(part)} at [${at}]`;
  }
  return undefined;
}

export const vectorRule: is.Rule = [
  (value) => faultOf(value) === undefined,
  'an array of at most 65,536 finite numbers',
  faultOf,
];

/** The glue copies any array of numbers into wasm, so a typed copy would be a second one. Not for a user's
 * array, whose getter could throw inside the call. */
export function asFloats(vector: ArrayLike<number> = []): Float64Array {
  return vector as Float64Array;
}

/** `Array.from` boxes each number, and takes ten times as long. */
export function plainArray(vector: ArrayLike<number>): number[] {
  const parts = new Array<number>(vector.length);
  for (let at = 0; at < parts.length; at++) parts[at] = vector[at] as number;
  return parts;
}

/** From -1 to 1, and 0 if either vector is empty or all zeros. It throws if their lengths differ. */
export function cosineSimilarity(a: ArrayLike<number>, b: ArrayLike<number>): number {
  is.check('cosineSimilarity(): the first vector', a, vectorRule);
  is.check('cosineSimilarity(): the second vector', b, vectorRule);
  if (a.length !== b.length)
    throw invalidArgument(`cosineSimilarity(): the vectors differ in length: ${a.length} and ${b.length}.`);
  const [first, second] = [Float64Array.from(a), Float64Array.from(b)];
  return inCore((exports) => exports.cosine(first, second));
}
