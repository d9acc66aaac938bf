import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failureOf, nextTurn } from '../support/agents.js';
import { memoryStore, recordsOf } from './memory-store.ts';
import { finish, ledger, unbroken } from './office.js';

const expected = await unbroken('job');
const whole = memoryStore();
await finish(ledger(), 'job', { durable: { store: whole, key: 'k' } });
const LENGTH = whole.runs.get('k').length;

const countOf = (store, kind) =>
  recordsOf(store.runs.get('k') ?? []).filter((record) => record.type === 'outcome' && record.kind === kind).length;

/** Lets what was in flight at the crash come to its end, as a real one would have or not. */
const settle = async () => {
  for (let turn = 0; turn < 8; turn++) await nextTurn();
};

test('the scenario is worth the name', () => {
  expect(expected.acts).toHaveLength(10);
  expect(new Set(expected.acts).size).toBe(10);
  expect(expected.answer).toMatch(/down.*clerk\(did.*the blue one.*courier.*courier.*archivist/);
  expect(LENGTH).toBeGreaterThan(60);
});

describe.each([
  ['before it is stored', false],
  ['after it is stored', true],
])('a run that stops at each line, %s,', (_, losesReceipt) => {
  test.each([
    ['at once', () => {}],
    ['later', nextTurn],
  ])('goes on to the same end when all answers come %s', async (_, wait) => {
    for (let capacity = 0; capacity < LENGTH; capacity++) {
      const [world, store] = [ledger(wait), Object.assign(memoryStore(), { capacity, losesReceipt })];
      const durable = { store, key: 'k' };
      expect(await failureOf(finish(world, 'job', { durable }))).toMatchObject({ code: 'ERR_STORE' });
      await settle();
      const [stored, thought] = [countOf(store, 'model'), world.thoughts.length];

      store.capacity = Infinity;
      expect(await finish(world, 'job', { durable }), `line ${capacity}`).toBe(expected.answer);
      expect(world.acts.sort(), `line ${capacity}`).toEqual(expected.acts);
      expect(world.thoughts.length - thought, `line ${capacity}`).toBe(countOf(whole, 'model') - stored);
    }
  });
});

test('so does one that is aborted again and again, at random points and with random timing', async () => {
  const numbers = (max) => fc.array(fc.nat(max), { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(numbers(2), numbers(14), async (delays, stops) => {
    let [waits, left, controller] = [0, 0, undefined];
    const world = ledger(async () => {
      if (left-- === 0) controller.abort();
      for (let turn = delays[waits++ % delays.length]; turn > 0; turn--) await nextTurn();
    });
    const durable = { store: memoryStore(), key: 'k' };
    for (left of stops) {
      controller = new AbortController();
      await finish(world, 'job', { durable, signal: controller.signal }).catch((error) =>
        expect(error.name).toBe('AbortError'),
      );
      await settle();
    }
    left = -1;
    expect(await finish(world, 'job', { durable })).toBe(expected.answer);
    expect(world.acts.sort()).toEqual(expected.acts);
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
});
