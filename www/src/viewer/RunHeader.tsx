import { memo, useState } from 'react';
import { draft } from '../playground/draft.js';
import { liveRun } from '../playground/live-run.js';
import type { Setup } from '../playground/setup.js';
import { go } from '../shell/route.js';
import { download } from '../store/files.js';
import { useObserved } from '../store/observable.js';
import { deleteRun, entries, type OpenRun } from '../store/runs.js';
import { when } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { ScriptedBadge, StatusBadge } from '../ui/StatusBadge.js';
import { RunTotals } from './RunTotals.js';

function editInPlayground(setup: Setup): void {
  draft.set(setup);
  if (!liveRun.get()?.stop) liveRun.set(undefined);
  go({ page: 'playground' });
}

export const RunHeader = memo(function RunHeader({ opened }: { readonly opened: OpenRun }) {
  const { entry, run } = opened;
  const { setup } = run;
  const others = useObserved(entries)?.filter(({ id }) => id !== entry.id) ?? [];
  const [isDeleting, setDeleting] = useState(false);
  return (
    <header className="page-head run-head">
      <title>{`${entry.title} · agentfootprint-wasm`}</title>
      <div className="row run-title">
        <h1 className="clip">{entry.title}</h1>
        <StatusBadge status={run.status} />
        {setup?.isScripted && <ScriptedBadge />}
        {setup?.isFork && <span className="badge accent">Fork</span>}
      </div>
      <div className="row wrap">
        {others.length > 0 && (
          <select
            className="button compare-with"
            aria-label="Compare with"
            value=""
            onChange={({ target }) => go({ page: 'compare', id: entry.id, otherId: target.value })}
          >
            <option value="" disabled>
              Compare with
            </option>
            {others.map(({ id, title, label, savedAt }) => (
              <option key={id} value={id}>
                {label} · {title.slice(0, 40)} · {when(savedAt)}
              </option>
            ))}
          </select>
        )}
        {setup && !setup.isFork && (
          <button className="button" title="Edit this agent in the playground" onClick={() => editInPlayground(setup)}>
            <Icon name="edit" /> Edit
          </button>
        )}
        <button className="button" onClick={() => download(opened)}>
          <Icon name="download" /> Download
        </button>
        <button
          className={isDeleting ? 'button danger' : 'button square'}
          aria-label={isDeleting ? undefined : 'Delete this run'}
          onBlur={() => setDeleting(false)}
          onClick={() => (isDeleting ? void remove(entry.id) : setDeleting(true))}
        >
          <Icon name="trash" /> {isDeleting && 'Delete for good'}
        </button>
      </div>
      <RunTotals totals={run.totals} />
    </header>
  );
});

async function remove(id: string): Promise<void> {
  await deleteRun(id);
  if (liveRun.get()?.saved?.entry.id === id) liveRun.set(undefined);
  go({ page: 'playground' });
}
