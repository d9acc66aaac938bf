import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SqliteStore } from 'agentfootprint-wasm/memory';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { installRecentNode } from '../../scripts/lib/setup.js';
import { checksFor } from './store-checks.js';
import { STORED } from './stored.ts';

const [node, folder] = [installRecentNode(), mkdtempSync(join(tmpdir(), 'memories-'))];
afterAll(() => rmSync(folder, { recursive: true }));

describe.each(['node:sqlite', 'better-sqlite3'])('SqliteStore on %s', (driver) => {
  async function run(file, ...job) {
    const args = [
      join(import.meta.dirname, 'sqlite-program.js'),
      driver,
      join(folder, `${driver.length}-${file}.db`),
      ...job,
    ];
    return JSON.parse((await promisify(execFile)(node, args)).stdout);
  }

  let outcomes;
  beforeAll(async () => void (outcomes = await run('checks', 'checks')), 120_000);
  test.each([...checksFor().keys()])('%s', (name) => expect(outcomes[name]).toBe('passed'));

  test('processes that share a file lose no turn, and a later one recalls them all', async () => {
    const said = ['a', 'b', 'c'].map((who) => Array.from({ length: 25 }, (_, n) => `${who}${n}`));
    await Promise.all(said.map((messages) => run('shared', 'chat', ...messages)));
    const recalled = (await run('shared', 'chat', 'now')).match(/(?<=>\n).+/g);
    expect(recalled.filter((_, at) => at % 2 === 0).sort()).toEqual(said.flat().sort());
    expect(new Set(recalled.filter((_, at) => at % 2 === 1))).toEqual(new Set(['ok']));
  });

  test("it works within the user's transaction, and past its rollback", async () => {
    expect(await run('own', 'rolledBack')).toEqual(['b']);
  });

  test('it reads format 1, and refuses a later one', async () => {
    const dump = readFileSync(join(import.meta.dirname, '../fixtures/memory-v1.sql'), 'utf8');
    expect(await run('old', 'read', dump)).toEqual(STORED);
    expect(await run('old', 'read', 'INSERT INTO agentfootprint_memory_format VALUES (2)')).toEqual({
      code: 'ERR_STORE',
      message: expect.stringMatching(/format 2.*Upgrade/),
    });
  });
});

test('a prefix cannot carry SQL', () => {
  const database = { exec() {}, prepare() {} };
  expect(() => new SqliteStore({ database, prefix: 'x; DROP TABLE users' })).toThrow(/`prefix` must be a name/);
  expect(() => new SqliteStore({ database: 'memories.db' })).toThrow(/node:sqlite or better-sqlite3/);
});
