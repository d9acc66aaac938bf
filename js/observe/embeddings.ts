// The rule by which a recording shortens vectors, for use on any value.

import { toJson } from '../check.js';
import { instance } from '../wasm/instance.js';

/** A JSON copy of `value` in which each vector under `embedding`, or listed under `embeddings`, is `{ dims, norm }`. */
export function summarizeEmbeddings(value: unknown): unknown {
  const json = toJson('summarizeEmbeddings(): the value', value);
  return value === undefined ? undefined : instance().call((exports): unknown => exports.summarizeEmbeddings(json));
}
