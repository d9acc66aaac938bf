const SYLLABLES = {
  ascii: 'an be con de er fo ga hi in jo ka le mi no or pre qu re st ti un ve wa ex yo ze'.split(' '),
  // Two, three and four bytes in UTF-8; the last are surrogate pairs in JavaScript.
  unicode: 'é ü ñ да не по λό γο مر حب 天 気 東 京 検 索 結 果 です ます 한 글 தமி ழ் 🙂 🚀'.split(' '),
};

// Real text has characters that JSON must escape.
const SEPARATORS = [...' '.repeat(26), ', ', ', ', '. ', '.\n', ' "', '" '];

/** Seeded, so that every process sees the same text. No two passages are alike, so none can be stored as a repeat. */
export function createWriter(alphabet) {
  const syllables = SYLLABLES[alphabet];
  let state = 1;

  function pick(list) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return list[(state >>> 16) % list.length];
  }

  const word = () => pick(syllables) + pick(syllables) + pick(syllables);

  function passage(chars) {
    const parts = [];
    let left = chars;
    // Whole words only: cutting one could split a surrogate pair.
    for (let next = word(); next.length <= left; next = pick(SEPARATORS) + word()) {
      parts.push(next);
      left -= next.length;
    }
    // Joining gives a flat string; concatenating would leave a rope for the first subject to flatten on the clock.
    return [...parts, '.'.repeat(left)].join('');
  }

  return { word, passage };
}
