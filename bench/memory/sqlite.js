// The costs of a SQLite file, under a Node that has `node:sqlite`.

import { DatabaseSync } from 'node:sqlite';
import { SqliteStore } from '../../pkg/index.js';
import { costsOfStore } from './turns.js';

const database = new DatabaseSync(process.argv[2]);
database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
console.log(JSON.stringify(await costsOfStore(new SqliteStore({ database }))));
