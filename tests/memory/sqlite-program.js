// Runs under a Node that has both drivers: `<driver> <file> <job>`. It prints its result as JSON.

import { Agent, defineMemory, mock, SqliteStore } from 'agentfootprint-wasm';
import { checksFor } from './store-checks.js';

const [driver, file, job, ...args] = process.argv.slice(2);
const { DatabaseSync, default: Database } = await import(driver);
const connect = () => {
  const database = new (DatabaseSync ?? Database)(file, { timeout: 20_000 });
  database.exec('PRAGMA synchronous = OFF');
  return database;
};
const open = () => new SqliteStore({ database: connect() });
const identity = { conversationId: 'c' };

const JOBS = {
  async checks() {
    const outcomes = {};
    for (const [name, check] of checksFor())
      outcomes[name] = await check(open).then(
        () => 'passed',
        (error) => `${error.stack} ${error.cause}`,
      );
    return outcomes;
  },

  /** Gives the system prompt of the last of its turns. */
  async chat(...messages) {
    const memory = defineMemory({
      id: 'chat',
      type: 'episodic',
      strategy: { kind: 'window', size: 1000 },
      store: open(),
    });
    let prompt;
    const provider = mock({ respond: ({ systemPrompt }) => ((prompt = systemPrompt), 'ok') });
    const agent = Agent.create({ provider, model: 'm' }).memory(memory).build();
    for (const message of messages) await agent.run({ message, identity });
    return prompt ?? '';
  },

  async rolledBack() {
    const database = connect();
    const store = new SqliteStore({ database, prefix: 'mine' });
    database.exec('BEGIN');
    await store.put(identity, { id: 'a', value: 1, embedding: [1] });
    await store.search(identity, [1]);
    database.exec('ROLLBACK');
    await store.put(identity, { id: 'b', value: 1, embedding: [1] });
    return (await store.search(identity, [1])).map((hit) => hit.entry.id);
  },

  async read(sql) {
    connect().exec(sql);
    const store = open();
    const [{ entry, score }] = await store.search(identity, [3, 4]);
    return {
      ...(await store.list(identity)),
      hit: [entry.id, score],
      seen: await store.seen(identity, 's'),
      feedback: await store.getFeedback(identity, 'doc'),
    };
  },
};

console.log(JSON.stringify(await JOBS[job](...args).catch(({ code, message }) => ({ code, message }))));
