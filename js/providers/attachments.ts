// Images and documents on a message. Users hold bytes, and the core holds base64.

import * as is from '../check.js';
import { branded } from '../errors.js';
import type { LLMMessage } from '../generated/types.js';

/** An image or a PDF, as its bytes or as a URL that the vendor fetches. */
export type Attachment =
  | {
      /** Such as `image/png` or `application/pdf`. */
      readonly mediaType: string;
      /** The file's bytes. */
      readonly data: Uint8Array;
    }
  | {
      /** Such as `image/png` or `application/pdf`. */
      readonly mediaType: string;
      /** Where the vendor can fetch the file. */
      readonly url: string;
    };

/** An attachment as the core takes it: `data` is base64. */
export interface AttachmentJson {
  readonly mediaType: string;
  readonly data?: string;
  readonly url?: string;
}

/** The most bytes that the attachments of one message may hold together. */
export const MAX_ATTACHMENT_BYTES = 32 * 2 ** 20;

const RULES: is.Rules<AttachmentJson> = {
  mediaType: [
    (value) => typeof value === 'string' && /^[\w.+-]+\/[\w.+-]+$/.test(value),
    'a type such as image/png',
    (value) => (typeof value === 'string' ? 'a string of another form' : undefined),
  ],
  data: [
    (value) => Object.prototype.toString.call(value) === '[object Uint8Array]' && (value as Uint8Array).length > 0,
    'a Uint8Array that is not empty',
    dataFault,
  ],
  url: [
    (value) => typeof value === 'string' && /^(https?|gs|s3):\/\/\S+$/i.test(value),
    'an http(s), gs or s3 URL',
    urlFault,
  ],
};

function dataFault(value: unknown): string | undefined {
  if (typeof value === 'string') return "a string (try Buffer.from(data, 'base64'))";
  if (value instanceof Uint8Array) return 'empty';
  return value instanceof ArrayBuffer ? 'an ArrayBuffer' : undefined;
}

/** It does not quote the URL, which may be signed. */
function urlFault(value: unknown): string | undefined {
  return typeof value === 'string' ? 'a path or a URL of another form (pass the bytes as `data`)' : undefined;
}

/** Checks a user's list, which `where` names in an error, and gives its JSON form. */
export function describeAttachments(where: string, attachments: readonly Attachment[]): AttachmentJson[] {
  is.check(where, attachments, is.listOf(is.object));
  let bytes = 0;
  return attachments.map((attachment, at) => {
    is.checkOptions(`${where}[${at}]`, attachment as AttachmentJson, RULES, 'mediaType');
    const { mediaType, data, url } = attachment as { mediaType: string; data?: Uint8Array; url?: string };
    if ((data === undefined) === (url === undefined))
      throw branded(TypeError, 'ERR_INVALID_ARGUMENT', `${where}[${at}] needs either \`data\` or \`url\`.`);
    bytes += data?.length ?? 0;
    if (bytes > MAX_ATTACHMENT_BYTES)
      throw branded(RangeError, 'ERR_LIMIT', `${where} is over the limit of ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`);
    return { mediaType: mediaType.toLowerCase(), data: data && toBase64(data), url };
  });
}

/** A message of a user's request, in the form that the core takes. */
export function describeMessage(message: LLMMessage, at: number): object {
  if (message?.attachments === undefined) return message;
  return { ...message, attachments: describeAttachments(`messages[${at}].attachments`, message.attachments) };
}

const decoded = /* @__PURE__ */ new WeakMap<object, LLMMessage>();

/** A message from the core, in the form that users get. One that requests share is decoded once. */
export function withAttachedBytes(message: LLMMessage): LLMMessage {
  if (message.attachments === undefined) return message;
  const known = decoded.get(message);
  if (known) return known;
  const attachments = (message.attachments as readonly AttachmentJson[]).map(({ mediaType, data, url = '' }) =>
    Object.freeze(data === undefined ? { mediaType, url } : { mediaType, data: fromBase64(data) }),
  );
  const withBytes = Object.freeze({ ...message, attachments: Object.freeze(attachments) });
  decoded.set(message, withBytes);
  return withBytes;
}

function toBase64(bytes: Uint8Array): string {
  // A call takes only so many arguments.
  const step = 0x2000;
  let binary = '';
  for (let at = 0; at < bytes.length; at += step)
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + step)) as string;
  return btoa(binary);
}

function fromBase64(base64: string): Uint8Array {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
