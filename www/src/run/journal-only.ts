import type { Recording } from 'agentfootprint-wasm/slim';

/** All that the library reads to explain a run, and far less to copy than the whole. */
export function journalOnly({ snapshot, structure }: Recording): Recording {
  const recorders = snapshot?.recorders?.filter(({ name }) => name === 'Journal');
  const bare = { commitLog: [], recorders } as Partial<Recording['snapshot']>;
  return { structure, events: [], snapshot: bare as Recording['snapshot'] };
}
