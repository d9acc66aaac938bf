// Crude text matching, for the scripted model and the embedder.

const FILLER = new Set(
  'the and for are was were you your can may must with that this from about what when where why how does have has not any its still get please'.split(
    ' ',
  ),
);

/** The words that carry meaning, cut to a stem. */
export function stemsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/(ing|ed|es|e|s)$/, '')));
}

export const sentencesOf = (text: string): string[] =>
  text
    .split(/(?<=[.!?])\s+|\n+/)
    .map((sentence) => sentence.trim())
    .filter(Boolean);

/** The candidate that shares the most words with the question, if any shares one. Of equals, the last. */
export function bestMatch(question: string, candidates: readonly string[]): string | undefined {
  const asked = stemsOf(question);
  let [best, most] = [undefined as string | undefined, 1];
  for (const candidate of candidates) {
    const shared = [...stemsOf(candidate)].filter((stem) => asked.has(stem)).length;
    if (shared >= most) [best, most] = [candidate, shared];
  }
  return best;
}
