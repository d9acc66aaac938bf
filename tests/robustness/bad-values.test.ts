import { expect, test, vi } from 'vitest';
import { agentRows } from './agent-rows.js';
import { callables } from './callables.js';
import { compositionRows } from './composition-rows.js';
import { providerRows, refusingFetch } from './provider-rows.js';
import { recordingRows } from './recording-rows.js';
import { storeRows } from './store-rows.js';
import { faultsOf } from './trial.js';

// A mutation can take away a provider's own `fetch`.
vi.stubGlobal('fetch', refusingFetch);

const rows = { ...agentRows, ...compositionRows, ...providerRows, ...recordingRows, ...storeRows };
/** They need a browser, and check their key with the function that the other run stores use. */
const NOT_IN_NODE = ['IndexedDbRunStore.claim', 'IndexedDbRunStore.delete'];

test('every public function, constructor and method has a row', () => {
  const covered = Object.keys(rows).map((name) => name.split(':')[0]);
  expect(callables.filter((name) => !covered.includes(name))).toEqual(NOT_IN_NODE);
});

for (const [name, row] of Object.entries(rows)) {
  test(`${name} takes or refuses any value`, { timeout: 120_000 }, async () => {
    expect(await faultsOf(row)).toEqual([]);
  });
}
