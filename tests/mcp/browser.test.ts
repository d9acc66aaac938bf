import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../scripts/lib/browser.js';
import { newHandler, oldHandler, serveHttp } from './servers.js';

const PROGRAM = `
import { Agent, mcpClient, mock, toSSE, withRetry } from 'agentfootprint-wasm';
window.useServer = async (url) => {
  const client = await mcpClient({ transport: { transport: 'http', url } });
  const respond = ({ messages }) =>
    messages.length > 1 ? 'It is ' + messages.at(-1).content : { toolCalls: [{ id: '1', name: 'add', args: { a: 2, b: 3 } }] };
  const provider = withRetry(mock({ respond, chunkDelayMs: 0 }));
  const agent = Agent.create({ provider, model: 'm' }).tools(await client.tools()).build();
  const text = await new Response(toSSE(agent.start('go'), { format: 'text' })).text();
  await client.close();
  return text;
};
window.useProcess = () => mcpClient({ transport: { transport: 'stdio', command: 'x' } }).catch((error) => error.message);`;

test('a page uses a server of either generation, and is told that stdio needs Node', { timeout: 120_000 }, async () => {
  const stdin = { contents: PROGRAM, resolveDir: process.cwd() };
  const { outputFiles } = await build({ stdin, bundle: true, format: 'esm', platform: 'browser', write: false });
  const [newer, older] = [await newHandler(), await oldHandler()];
  const own = await serveHttp((request, response) => {
    if (request.url === '/mcp') return newer(request, response);
    if (request.url === '/main.js')
      return response.writeHead(200, { 'content-type': 'text/javascript' }).end(outputFiles[0].text);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<script type="module" src="/main.js"></script>');
  });
  // Its CORS rules know nothing of the newer headers.
  const other = await serveHttp((request, response) => {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-allow-methods', 'POST, DELETE');
    response.setHeader('access-control-allow-headers', 'content-type, mcp-session-id, mcp-protocol-version');
    response.setHeader('access-control-expose-headers', 'mcp-session-id');
    return request.method === 'OPTIONS' ? response.end() : older(request, response);
  });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close(), 60_000);
  const page = await browser.newPage();
  await page.goto(new URL('/', own.transport.url).href);

  expect(await page.evaluate('useServer("/mcp")')).toBe('It is 5');
  expect(await page.evaluate(`useServer("${other.transport.url}")`)).toBe('It is 5');
  expect(other.methods().at(-1)).toBe('DELETE');
  expect(await page.evaluate('useProcess()')).toMatch(/needs Node/);
});
