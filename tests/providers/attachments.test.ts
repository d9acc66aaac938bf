import { mock } from 'agentfootprint-wasm/providers';
import { expect, test } from 'vitest';
import { failureOf } from './clients.ts';

const PNG = { mediaType: 'image/png', data: Uint8Array.from({ length: 20_000 }, (_, at) => at % 256) };
const asking = (attachments) => ({ model: 'm', messages: [{ role: 'user', content: 'Look', attachments }] });

test("a provider's own code gets the bytes, the URLs and the output schema that were passed", async () => {
  const [attachments, outputSchema] = [
    [PNG, { mediaType: 'application/pdf', url: 'https://a.test/b.pdf' }],
    { type: 'object' },
  ];
  let seen;
  await mock({ respond: (request) => ((seen = request), 'Seen.') }).complete({ ...asking(attachments), outputSchema });
  expect([seen.messages[0].attachments, seen.outputSchema]).toEqual([attachments, outputSchema]);
});

test.each([
  ['no list', PNG, /attachments must be an array/],
  ['no media type', [{ data: PNG.data }], /attachments\[0\]: `mediaType`/],
  ['text for data', [{ ...PNG, data: 'AAAA' }], /`data` must be a Uint8Array/],
  ['neither data nor a URL', [{ mediaType: 'image/png' }], /either `data` or `url`/],
  ['both', [{ ...PNG, url: 'https://a.test/' }], /either `data` or `url`/],
  ['a file URL', [{ mediaType: 'image/png', url: 'file:///a.png' }], /`url` must be/],
  ['a path', [{ mediaType: 'image/png', url: './a.png' }], /but is a path.*`data`/],
  ['a data URL', [{ mediaType: 'image/png', url: 'data:image/png;base64,AA' }], /a URL of another form.*`data`/],
  ['Base64', [{ ...PNG, data: 'AAAA' }], /Buffer.from\(data, 'base64'\)/],
  ['an ArrayBuffer', [{ ...PNG, data: PNG.data.buffer }], /but is an ArrayBuffer/],
  ['no bytes', [{ ...PNG, data: new Uint8Array() }], /but is empty/],
  ['too many bytes', [PNG, { ...PNG, data: new Uint8Array(32 * 2 ** 20) }], /limit of 32 MiB/],
])('attachments with %s are refused', async (_, attachments, message) => {
  expect((await failureOf(mock().complete(asking(attachments)))).message).toMatch(message);
});
