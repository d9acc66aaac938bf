// Recordings to and from the user's disk.

import { messageOf } from '../run/values.js';
import { go } from '../shell/route.js';
import { notices, notify } from './notices.js';
import { Observable } from './observable.js';
import { addRun, type OpenRun } from './runs.js';

const UNOPENED = ' could not be opened';

export const fileBeingOpened = new Observable<string | undefined>(undefined);

export async function openFiles(files: readonly File[]): Promise<void> {
  // What was said of earlier files is no longer news.
  notices.set(notices.get().filter(({ title }) => !title.endsWith(UNOPENED)));
  for (const file of files) {
    fileBeingOpened.set(file.name);
    try {
      const { entry } = await addRun(new Uint8Array(await file.arrayBuffer()), { origin: 'file', label: file.name });
      go({ page: 'run', id: entry.id });
    } catch (error) {
      // The library's advice about paths is for programmers.
      notify(file.name + UNOPENED, messageOf(error).replace(/ For a file, pass .*/, ''));
    }
  }
  fileBeingOpened.set(undefined);
}

const PACKED_FIRST_BYTE = 0x89;

export function download({ entry, bytes }: OpenRun): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  link.download =
    entry.origin === 'file'
      ? entry.label
      : `agentfootprint-run-${entry.id}.${bytes[0] === PACKED_FIRST_BYTE ? 'bin' : 'json'}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
