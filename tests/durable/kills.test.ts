import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FileRunStore } from 'agentfootprint-wasm/durable';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { unbroken } from './office.js';

test('200 SIGKILLs at random moments lose nothing and repeat no side effect', { timeout: 600_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), 'kills-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'acts'), '');
  let [latest, answers] = [0, []];
  function spawnVictim(...range) {
    const victim = fork(new URL('victim.js', import.meta.url), [folder, ...range], { execArgv: [] });
    return victim.on('message', ({ job, answer }) => ((latest = job), answer && (answers[job] = answer)));
  }

  for (const delay of fc.sample(fc.noBias(fc.nat(120)), { seed: 6, numRuns: 200 })) {
    const victim = spawnVictim(latest);
    victim.once('message', () => setTimeout(() => victim.kill('SIGKILL'), delay));
    expect(await once(victim, 'exit')).toEqual([null, 'SIGKILL']);
  }
  // Finished jobs are asked for again too, and must give their result without doing anything.
  answers = [];
  expect(await once(spawnVictim(0, latest), 'close')).toEqual([0, null]);

  const expected = await Promise.all(answers.map((_, job) => unbroken(`job${job}`)));
  expect(answers.length).toBeGreaterThan(3);
  expect(answers).toEqual(expected.map(({ answer }) => answer));
  const acts = readFileSync(join(folder, 'acts'), 'utf8').trim().split('\n');
  expect(acts.sort()).toEqual(expected.flatMap(({ acts }) => acts).sort());
  const runs = await new FileRunStore(join(folder, 'runs')).list();
  expect(runs.map(({ status }) => status)).toEqual(answers.map(() => 'finished'));
});
