/**
 * A graph of `size` model calls. The model adds one to the number that it is given, so the right answer is `size`:
 * passed along in a sequence or a loop, and summed over the branches of a parallel.
 */
export function createScenario(settings) {
  const { size } = settings;
  let calls = 0;

  async function reply(text) {
    calls++;
    return String(Number(text) + 1);
  }

  /** Takes the answers of all runs since the last check. */
  function check(answers) {
    const wrong = answers.findIndex((answer) => answer !== String(size));
    if (wrong >= 0) throw new Error(`Wrong answer: ${String(JSON.stringify(answers[wrong])).slice(0, 200)}`);
    const expected = answers.length * size;
    if (calls !== expected) throw new Error(`Expected ${expected} model calls, but there were ${calls}.`);
    calls = 0;
  }

  return {
    settings,
    message: '0',
    model: 'bench-model',
    nodeIds: Array.from({ length: size }, (_, index) => `node-${index}`),
    reply,
    merge: (answers) => String(answers.reduce((sum, answer) => sum + Number(answer), 0)),
    check,
  };
}
