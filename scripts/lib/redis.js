// A Redis server of a test's or a benchmark's own, on loopback.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Redis } from 'ioredis';
import { installRedis } from './setup.js';

export async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  const server = spawn(installRedis(), ['--bind', '127.0.0.1', '--port', port, '--save', '']);
  process.once('exit', () => server.kill());
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => /Ready to accept/.test(text) && resolve());
    server.on('exit', (code) => reject(new Error(`redis-server exited with ${code}`)));
  });
  const url = `redis://127.0.0.1:${port}`;
  const client = new Redis(url);
  return { url, client, stop: () => (client.disconnect(), server.kill(), once(server, 'exit')) };
}
