// The rules of the options that say what a search recalls.

import * as is from '../check.js';
import type { RetrievalOptions, TopKOptions } from './strategies.js';

export function retrievalRules(): is.Rules<TopKOptions> {
  const threshold = is.either(is.finite, [(value) => value === null, 'null']);
  return { k: is.positiveInteger, threshold, rejectWindow: is.count };
}

export function retrievalOptionRules(): is.Rules<RetrievalOptions> {
  const [size, finite, object, text] = [is.positiveInteger, is.finite, is.object, is.text];
  return { topK: size, threshold: finite, retrieval: object, maxChars: size, embedder: object, embedderId: text };
}
