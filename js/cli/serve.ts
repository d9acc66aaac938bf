// The server behind `view`: a fixed table of files, on loopback.

import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ServedFile {
  readonly body: Uint8Array;
  readonly headers: Readonly<Record<string, string>>;
}

const LOOPBACK = '127.0.0.1';

/** The page states its own policy. These are what only a header can say. */
const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** Resolves to the server's origin. A request only ever names a key of `files`, so it cannot reach the disk. */
export async function serve(files: ReadonlyMap<string, ServedFile>, port: number): Promise<string> {
  const server = createServer(({ method, url = '', headers }, response) => {
    const refuse = (status: number, why: string): unknown =>
      response.writeHead(status, { ...HEADERS, 'content-type': 'text/plain', allow: 'GET, HEAD' }).end(why);
    const file = files.get(url.replace(/\?.*/s, ''));
    if (!isOwnHost(headers.host, server)) refuse(403, `This server answers only as ${LOOPBACK} or localhost.`);
    else if (method !== 'GET' && method !== 'HEAD') refuse(405, 'This server only reads.');
    else if (file === undefined) refuse(404, 'There is no such file.');
    else response.writeHead(200, { ...HEADERS, ...file.headers }).end(file.body);
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return `http://${LOOPBACK}:${portOf(server)}`;
}

const portOf = (server: Server): number => (server.address() as AddressInfo).port;

/** A site that points its own name at loopback would otherwise be allowed to read the recording. */
function isOwnHost(host: string | undefined, server: Server): boolean {
  const [, port = '80'] = /^(?:127\.0\.0\.1|localhost)(?::(\d+))?$/i.exec(host ?? '') ?? [undefined, ''];
  return port === String(portOf(server));
}
