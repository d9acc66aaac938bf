// Asking an embedder for vectors, and the one that needs no model.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { Embedder } from './types.js';
import { plainArray, vectorRule } from './vectors.js';

export function checkEmbedder(where: string, embedder: Embedder): void {
  const rules = { dimensions: is.count, id: is.text, maxInputChars: is.positiveInteger, embedBatch: is.func };
  is.checkFields(`${where}: the embedder`, embedder, { ...rules, embed: is.func }, 'embed');
}

/** One checked vector for each text, all of one length. */
export async function embedAll(
  embedder: Embedder,
  whole: readonly string[],
  signal?: AbortSignal,
): Promise<number[][]> {
  const texts = whole.map((text) => text.slice(0, embedder.maxInputChars));
  const vectors = await (embedder.embedBatch?.({ texts, signal }) ??
    Promise.all(texts.map((text) => embedder.embed({ text, signal }))));
  const refuse = (what: string): Error => new AgentFootprintError('ERR_EMBEDDER', `The embedder gave ${what}.`);
  if (!is.listOf(is.anything)[0](vectors) || vectors.length !== texts.length)
    throw refuse(
      `${Array.isArray(vectors) ? `${vectors.length} vectors` : is.describe(vectors)} for ${texts.length} texts`,
    );
  const [isVector, expected, faultOf] = vectorRule;
  const length = embedder.dimensions || vectors[0]?.length;
  return Array.from(vectors, (vector) => {
    if (!isVector(vector)) throw refuse(`${faultOf?.(vector)}, and not ${expected}`);
    if (vector.length === 0) throw refuse('an empty vector');
    if (vector.length !== length) throw refuse(`${vector.length} dimensions, and not ${length}`);
    return plainArray(vector);
  });
}

/** An embedder that always gives plain arrays, and takes batches. */
export interface BatchEmbedder extends Embedder {
  /** The vector of one text. */
  embed(request: Parameters<Embedder['embed']>[0]): Promise<number[]>;
  /** A vector for each text, in their order. */
  embedBatch(request: Parameters<NonNullable<Embedder['embedBatch']>>[0]): Promise<number[][]>;
}

/** For tests: it counts characters, so texts are alike by their letters and not by their meaning. */
export function mockEmbedder(options: { readonly dimensions?: number } = {}): BatchEmbedder {
  is.checkOptions('mockEmbedder()', options, { dimensions: is.positiveInteger });
  const { dimensions = 32 } = options;
  const histogram = (text: string): number[] => {
    const counts = new Array<number>(dimensions).fill(0);
    for (let at = 0; at < text.length; at++) (counts[text.charCodeAt(at) % dimensions] as number)++;
    return counts;
  };
  return {
    id: 'mock',
    dimensions,
    embed: (request) => new Promise((resolve) => resolve(histogram(textOf(request)))),
    embedBatch: (request) => new Promise((resolve) => resolve(textsOf(request).map(histogram))),
  };
}

export function textOf(request: Parameters<BatchEmbedder['embed']>[0]): string {
  is.checkFields('embed()', request, { text: is.string, signal: is.abortSignal }, 'text');
  return request.text;
}

export function textsOf(request: Parameters<BatchEmbedder['embedBatch']>[0]): string[] {
  is.checkFields('embedBatch()', request, { texts: is.listOf(is.string), signal: is.abortSignal }, 'texts');
  return [...request.texts];
}
