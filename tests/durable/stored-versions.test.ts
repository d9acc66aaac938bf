// Each fixture was written by the release that introduced its format. It must open for ever: never regenerate one.
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isPaused } from 'agentfootprint-wasm';
import { FileRunStore } from 'agentfootprint-wasm/durable';
import { describe, expect, onTestFinished, test } from 'vitest';
import { setUp } from '../support/agents.js';
import { answerTo, finish, ledger, office, unbroken } from './office.js';

const VERSIONS = [1];
const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url);
const read = (name) => JSON.parse(readFileSync(fixture(name), 'utf8'));
const worldAfter = (acts) => {
  const world = ledger();
  return (world.acts.push(...acts), world);
};

describe.each(VERSIONS)('in format %i', (version) => {
  test('a checkpoint resumes', async () => {
    const { acts, ...paused } = read(`checkpoint-v${version}.json`);
    const world = worldAfter(acts);
    let outcome = paused;
    expect(outcome.checkpoint.version).toBe(version);
    while (isPaused(outcome))
      outcome = await office(world).resume(outcome.checkpoint, answerTo(outcome.pauses[0], world));
    expect({ answer: outcome, acts: world.acts.sort() }).toEqual(await unbroken('job'));
  });

  test('a crashed run goes on, and a finished one gives its result', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'runs-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    cpSync(fixture(`runs-v${version}`), folder, { recursive: true });
    const store = new FileRunStore(folder);
    expect(await store.list()).toMatchObject([
      { key: 'crashed', status: 'unfinished' },
      { key: 'finished', status: 'finished' },
    ]);
    for (const [key, acts] of Object.entries(read(`runs-v${version}/acts.json`))) {
      const world = worldAfter(acts);
      const answer = await finish(world, 'job', { durable: { store, key } });
      expect({ answer, acts: world.acts.sort() }).toEqual(await unbroken('job'));
    }
  });

  test('a conversation continues', async () => {
    const [continueFrom, { agent, requests }] = [read(`conversation-v${version}.json`), setUp()];
    await agent.run({ message: 'more', continueFrom });
    expect(requests[0].messages).toEqual([...continueFrom.history, { role: 'user', content: 'more' }]);
  });
});

test('the format that is written has fixtures', async () => {
  expect(VERSIONS).toContain((await office(ledger()).run('job')).checkpoint.version);
});
