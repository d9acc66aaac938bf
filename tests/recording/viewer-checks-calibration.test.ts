// Tests the checks themselves, on a recording that the viewers are known to read.
// That recording is not part of this project, so these tests are skipped where it is absent.
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { corruptions, expectViewersAccept, viewerChecks } from '../support/viewers/index.ts';

const checkoutRoot = new URL('../../', import.meta.url);
const referenceFile = new URL('../shared/spec/reference-recording.json', checkoutRoot);
const readReference = () => JSON.parse(readFileSync(referenceFile, 'utf8'));
const expected = { modelCalls: 2, toolCalls: 1, inputTokens: 35, outputTokens: 8 };

test('every viewer check has a corruption', () => {
  expect(corruptions.map(({ check }) => check)).toEqual(viewerChecks.map(({ name }) => name));
});

describe.skipIf(!existsSync(referenceFile))('the reference recording', () => {
  test.each(viewerChecks)('passes $name', ({ run }) => {
    run(readReference(), expected);
  });

  test.each(corruptions)('fails $check after $name', ({ check, apply }) => {
    const { run } = viewerChecks.find(({ name }) => name === check);
    const damaged = apply(readReference());
    // An assertion must fail: a crash in the check would prove nothing.
    expect(() => run(damaged, expected)).toThrow(expect.objectContaining({ name: 'AssertionError' }));
  });

  test('is accepted as a whole', () => {
    expectViewersAccept(readReference(), expected);
  });

  test.each(Object.keys(expected))('is refused when %s is off by one', (total) => {
    const wrong = { ...expected, [total]: expected[total] + 1 };
    expect(() => expectViewersAccept(readReference(), wrong)).toThrow(/calls|tokens/);
  });
});
