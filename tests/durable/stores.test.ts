import {
  appendFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { checkInApproved } from 'agentfootprint-wasm';
import { FileRunStore, IndexedDbRunStore, RedisRunStore } from 'agentfootprint-wasm/durable';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { call, deferred, failureOf, naming, setUp, stall, tool } from '../support/agents.js';
import { startRedis } from '../../scripts/lib/redis.js';
import { finish, ledger, unbroken } from './office.js';

let redis;
beforeAll(async () => (redis = await startRedis()), 300_000);
afterAll(() => redis?.stop());

function onFiles(options) {
  const folder = mkdtempSync(join(tmpdir(), 'runs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = () =>
    readdirSync(folder, { recursive: true })
      .filter((name) => name.includes('.'))
      .map((name) => join(folder, name));
  return {
    folder,
    files,
    store: new FileRunStore(folder, options),
    expireLeases: () => files().forEach((file) => utimesSync(file, 0, 0)),
    contents: () => files().map((file) => [file, readFileSync(file, 'utf8')]),
    edit: (from, to) => files().forEach((file) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to))),
  };
}

function onRedis(options) {
  const { client } = redis;
  onTestFinished(() => client.flushall());
  const lines = () => client.lrange('agentfootprint:run:k', 0, -1);
  return {
    store: new RedisRunStore({ client, ...options }),
    expireLeases: () => client.del('agentfootprint:run-lease:k'),
    contents: async () => [(await client.keys('*')).sort(), await lines()],
    edit: async (from, to) =>
      Promise.all((await lines()).map((line, at) => client.lset('agentfootprint:run:k', at, line.replace(from, to)))),
  };
}

const paying = (pay, options) => setUp([[call('pay', {}, 'c1')]], (builder) => builder.tool(pay), options).agent;
const answering = (text, options) => setUp([text], undefined, options).agent;

describe.each([
  ['FileRunStore', onFiles],
  ['RedisRunStore', onRedis],
])('%s', (_, open) => {
  test('carries a nested run with pauses to its end', async () => {
    const world = ledger();
    const answer = await finish(world, 'job', { durable: { store: open().store, key: 'k' } });
    expect({ answer, acts: world.acts.sort() }).toEqual(await unbroken('job'));
  });

  test('lists runs with their status, and forgets one that is deleted', async () => {
    const { store } = open();
    expect(await store.list()).toEqual([]);
    await answering('one').run('go', { durable: { store, key: 'a' } });
    await paying(tool('pay', undefined, { checkIn: 'always' })).run('go', { durable: { store, key: 'b' } });
    await failureOf(answering(() => Promise.reject(new Error('down'))).run('go', { durable: { store, key: 'c' } }));
    const runs = await store.list();
    expect(runs.map(({ key, status }) => `${key} ${status}`)).toEqual(['a finished', 'b paused', 'c unfinished']);
    for (const { updatedAt } of runs) expect(updatedAt).toBeGreaterThan(Date.now() - 60_000);

    await store.delete('a');
    await store.delete('never there');
    expect((await store.list()).map(({ key }) => key)).toEqual(['b', 'c']);
    expect(await answering('two').run('other', { durable: { store, key: 'a' } })).toBe('two');
  });

  test('keeps awkward keys and texts apart and whole', async () => {
    const { store } = open();
    const keys = [
      'k',
      'K',
      '../k',
      'a/b',
      'a:b',
      '*',
      ' k',
      'k\n',
      '__proto__',
      'CON',
      '日本🙂',
      'x'.repeat(1024),
    ].sort();
    const answerFor = (key) => `${key}\r\nreleased\n\u2028\0`;
    for (const key of keys) await answering(answerFor(key)).run('go', { durable: { store, key } });
    for (const key of keys)
      expect(await answering('again').run('go', { durable: { store, key } })).toBe(answerFor(key));
    expect((await store.list()).map(({ key }) => key)).toEqual(keys);
  });

  test('lets one of many callers at once advance a key', async () => {
    const [durable, gate] = [{ store: open().store, key: 'k' }, deferred()];
    const pay = tool('pay', () => gate.promise);
    const outcomes = [];
    const runs = Array.from({ length: 8 }, () =>
      paying(pay)
        .run('go', { durable })
        .catch(({ code }) => code)
        .then((outcome) => outcomes.push(outcome) === 7 && gate.resolve()),
    );
    await Promise.all(runs);
    expect(outcomes).toEqual([...Array(7).fill('ERR_RUN_CLAIMED'), 'done']);
    expect(pay.execute).toHaveBeenCalledOnce();
  });

  test('renews the lease of a run that waits, and refuses to delete it', async () => {
    const [{ store }, { entered, hang }] = [open({ leaseMs: 900 }), stall()];
    const handle = paying(tool('pay', hang)).start('go', { durable: { store, key: 'k' } });
    await entered;
    await setTimeout(1200);
    expect(await failureOf(store.delete('k'))).toMatchObject({
      code: 'ERR_RUN_CLAIMED',
      retryAfterMs: expect.any(Number),
    });
    handle.abort();
    await failureOf(handle.result);
    await store.delete('k');
  });

  test.each(['taken over', 'deleted'])('a holder whose run was %s cannot write, and so runs no tool', async (fate) => {
    const { store, expireLeases } = open();
    const [durable, pay, asked, reply] = [{ store, key: 'k' }, tool('pay'), deferred(), deferred()];
    const slow = setUp([() => (asked.resolve(), reply.promise)], (builder) => builder.tool(pay)).agent.run('go', {
      durable,
    });
    await asked.promise;
    await expireLeases();
    if (fate === 'deleted') await store.delete('k');
    expect(await answering('taken').run('go', { durable })).toBe('taken');

    reply.resolve([call('pay')]);
    expect(await failureOf(slow)).toMatchObject({ code: 'ERR_CLAIM_LOST' });
    expect(pay.execute).not.toHaveBeenCalled();
    expect(await answering('other').run('go', { durable })).toBe('taken');
  });

  test.each([
    ['ERR_JOURNAL_DAMAGED', { from: '"name":"pay"', to: '"name":"pax"' }],
    ['ERR_JOURNAL_TOO_NEW', { from: '"version":1', to: '"version":2' }],
    ['ERR_RESUME_MISMATCH', { id: 'another' }],
    ['ERR_KEY_REUSED', { input: 'another' }],
    ['ERR_KEY_REUSED', { input: { message: 'go', identity: { conversationId: 'another' } } }],
  ])('refuses with %s, and leaves the run as it was: %j', async (code, { from, to, id, input = 'go' }) => {
    const { store, edit, contents } = open();
    const [durable, pay] = [{ store, key: 'k' }, tool('pay', undefined, { checkIn: 'always' })];
    const { checkpoint } = await paying(pay).run('go', { durable });
    if (from) await edit(from, to);
    const before = await contents();
    expect(await failureOf(paying(pay, { id }).run(input, { durable }))).toMatchObject({
      code,
      message: expect.stringContaining("'k'"),
    });
    expect(await contents()).toEqual(before);

    if (from) await edit(to, from);
    await setUp([], (builder) => builder.tool(pay)).agent.resume(checkpoint, checkInApproved({ by: 'ops' }), {
      durable,
    });
    expect(pay.execute).toHaveBeenCalledOnce();
  });
});

describe('FileRunStore', () => {
  async function paused() {
    const scene = onFiles();
    const [durable, pay] = [{ store: scene.store, key: 'k' }, tool('pay', undefined, { checkIn: 'always' })];
    const { checkpoint } = await paying(pay).run('go', { durable });
    const approve = () =>
      setUp([], (builder) => builder.tool(pay)).agent.resume(checkpoint, checkInApproved({ by: 'ops' }), { durable });
    return { ...scene, durable, pay, approve };
  }

  test.each(['0123 {"type":"outc', '\0\0\0\0', Buffer.from('日本').subarray(0, 4)])(
    'survives the torn last entry %j',
    async (torn) => {
      const { files, edit, expireLeases, approve, store } = await paused();
      edit(/released \d+\n/, '');
      appendFileSync(files()[0], torn);
      expireLeases();
      expect(await approve()).toBe('done');
      expect(await store.list()).toMatchObject([{ status: 'finished' }]);
    },
  );

  test('reads a file that was saved with a BOM, CRLF and blank lines at its end', async () => {
    const { edit, approve } = await paused();
    edit(/\n/g, '\r\n');
    edit(/^/, '\ufeff');
    edit(/$/, '\r\n\r\n');
    expect(await approve()).toBe('done');
  });

  test.each([
    ['its start', /^.*\n/, 'garbage\n'],
    ['its second line', /inherits \d+/, 'garbage'],
    ['what it inherited', /(inherits \d+\n.*\n)[^]*/, '$1'],
    ['its last entries', /(.*\n){3}(released)/, '$2'],
    ['everything', /[^]*/, ''],
  ])('refuses a file that has lost %s, and can still delete it', async (_, from, to) => {
    const { edit, approve, expireLeases, durable, pay, folder } = await paused();
    await approve();
    edit(from, to);
    expireLeases();
    expect(await failureOf(paying(pay).run('go', { durable }))).toMatchObject({ code: 'ERR_JOURNAL_DAMAGED' });
    await durable.store.delete('k');
    expect(readdirSync(folder)).toEqual([]);
  });

  test('refuses a file that a copy has renamed', async () => {
    const { files, approve } = await paused();
    renameSync(files()[0], files()[0].replace('.journal', ' (1).journal'));
    expect(await failureOf(approve())).toMatchObject({
      code: 'ERR_JOURNAL_DAMAGED',
      message: expect.stringContaining('renamed'),
    });
  });

  test('keeps one file a run, which only its user can read, and passes over strangers', async () => {
    const { files, approve, folder, store } = await paused();
    await approve();
    await approve();
    expect(files().map((file) => statSync(file).mode & 0o777)).toEqual([0o600]);
    writeFileSync(join(folder, '.DS_Store'), '');
    expect(await store.list()).toHaveLength(1);
  });

  test('names the cause if the folder cannot be written', async () => {
    const { folder } = onFiles();
    writeFileSync(join(folder, 'file'), '');
    const error = await failureOf(
      answering('x').run('go', { durable: { store: new FileRunStore(join(folder, 'file')), key: 'k' } }),
    );
    expect(error).toMatchObject({
      code: 'ERR_STORE',
      message: expect.stringContaining('ENOTDIR'),
      cause: { code: 'ENOTDIR' },
    });
  });
});

describe('RedisRunStore', () => {
  test('makes and quits a client for a url, and leaves a given one open', async () => {
    const { store } = onRedis();
    const own = new RedisRunStore({ url: redis.url });
    await answering('one').run('go', { durable: { store: own, key: 'k' } });
    await own.close();
    await expect(own.list()).rejects.toThrow(/closed/);
    expect(await store.list()).toHaveLength(1);
    await store.close();
    expect(await redis.client.ping()).toBe('PONG');
  });

  test('is unharmed by a client that sends each command twice', async () => {
    onRedis();
    const twice = async (...args) => (await redis.client.eval(...args), redis.client.eval(...args));
    const store = new RedisRunStore({ client: { eval: twice, pipeline() {} } });
    expect(await finish(ledger(), 'job', { durable: { store, key: 'k' } })).toBe((await unbroken('job')).answer);
  });

  test('says why it cannot reach a url', async () => {
    const gone = await startRedis();
    await gone.stop();
    const store = new RedisRunStore({ url: gone.url });
    onTestFinished(() => store.close());
    await expect(answering('x').run('go', { durable: { store, key: 'k' } })).rejects.toThrow(/ECONNREFUSED/);
  });

  test('keeps prefixes apart', async () => {
    await answering('one').run('go', { durable: { store: onRedis({ prefix: 'a' }).store, key: 'k' } });
    expect(await onRedis({ prefix: 'b' }).store.list()).toEqual([]);
  });
});

test.each([
  ['directory', () => new FileRunStore('')],
  ['leaseMs', () => new FileRunStore('runs', { leaseMs: 0 })],
  ['url', () => new RedisRunStore({})],
  ['ioredis', () => new RedisRunStore({ client: { eval() {} } })],
  ['IndexedDB', () => new IndexedDbRunStore('runs')],
])('a store that cannot be made names %s', (word, make) => expect(make).toThrow(naming(word)));
