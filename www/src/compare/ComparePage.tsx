// Two runs side by side.

import { diffRuns, type RunChange, type RunDiff } from 'agentfootprint-wasm/slim';
import { useMemo, useState } from 'react';
import { journalOnly } from '../run/journal-only.js';
import { messageOf, textOf } from '../run/values.js';
import { hrefOf } from '../shell/route.js';
import type { OpenRun } from '../store/runs.js';
import { useRun } from '../store/use-run.js';
import { Loading, Note } from '../ui/Empty.js';
import { count, plural } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { ScriptedBadge, StatusBadge } from '../ui/StatusBadge.js';
import { LongText, type Range } from '../ui/Text.js';
import { MissingRun } from '../viewer/RunPage.js';
import { RunTotals } from '../viewer/RunTotals.js';
import { titleOf } from '../viewer/Timeline.js';
import { wordDiff } from './word-diff.js';

const SHOWN_AT_FIRST = 12;

export function ComparePage({ ids }: { readonly ids: readonly [string, string] }) {
  const [first, second] = [useRun(ids[0]), useRun(ids[1])];
  if (first === undefined || second === undefined) return <Loading title="Opening the recordings" />;
  if ('problem' in first) return <MissingRun problem={first.problem} />;
  if ('problem' in second) return <MissingRun problem={second.problem} />;

  const isFork = second.entry.parentId === first.entry.id;
  const [removed, added] = wordDiff(first.run.ending, second.run.ending);
  return (
    <div className="page">
      <title>Comparison · agentfootprint-wasm</title>
      <header className="page-head">
        <h1>{isFork ? 'The run and its fork' : 'Two runs'}</h1>
        <p className="muted clip">{first.entry.title}</p>
      </header>
      <div className="comparison" tabIndex={0} role="group" aria-label="Comparison">
        <div className="pair">
          <Side name={isFork ? 'Original' : 'First'} side="before" opened={first} ranges={removed} />
          <Side name={isFork ? 'Fork' : 'Second'} side="after" opened={second} ranges={added} />
        </div>
        {isFork && (
          <Note>What came before the edit was served from the recording, so the fork’s time leaves it out.</Note>
        )}
        <Changes first={first} second={second} />
      </div>
    </div>
  );
}

interface SideProps {
  readonly name: string;
  readonly side: 'before' | 'after';
  readonly opened: OpenRun;
  readonly ranges: readonly Range[];
}

function Side({ name, side, opened: { entry, run }, ranges }: SideProps) {
  return (
    <section className={`card side ${side}`} aria-label={name}>
      <header className="row">
        <div className="grow">
          <div className="row">
            <h2>{name}</h2>
            <StatusBadge status={run.status} />
            {run.setup?.isScripted && <ScriptedBadge />}
          </div>
          <p className="muted small clip">{entry.label}</p>
        </div>
        <a className="button" href={hrefOf({ page: 'run', id: entry.id })}>
          Open <Icon name="right" />
        </a>
      </header>
      <div className="answer">
        <LongText text={run.ending} ranges={ranges} />
      </div>
      <RunTotals totals={run.totals} />
      <ol className="trail">
        {run.spans.slice(0, SHOWN_AT_FIRST).map((span) => (
          <li key={span.key} className={`row kind-${span.kind}`} style={{ paddingLeft: 12 * Math.min(span.depth, 5) }}>
            <Icon name={span.kind} />
            <span className="fixed">{titleOf(span)}</span>
            <span className="muted small clip">
              {textOf(span.output).slice(0, 200) || span.toolRequests?.map(({ name }) => `Asks for ${name}`).join(', ')}
            </span>
          </li>
        ))}
        {run.spans.length > SHOWN_AT_FIRST && (
          <li className="muted small">And {count(run.spans.length - SHOWN_AT_FIRST)} more</li>
        )}
      </ol>
    </section>
  );
}

function Changes({ first, second }: { readonly first: OpenRun; readonly second: OpenRun }) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const diff = useMemo((): RunDiff | string => {
    try {
      return diffRuns(journalOnly(first.run.recording), journalOnly(second.run.recording));
    } catch (error) {
      return messageOf(error);
    }
  }, [first, second]);
  if (typeof diff === 'string') return <Note>Their contexts cannot be compared. {diff}</Note>;
  if (diff.same) return <Note>The runs are the same in context, decisions and output.</Note>;
  return (
    <section className="stack" aria-label="Differences">
      <h2>{plural(diff.changes.length, 'difference')}, in the order in which they arose</h2>
      {diff.changes.slice(0, shown).map((change, at) => (
        <Change key={at} change={change} />
      ))}
      {diff.changes.length > shown && (
        <button className="button" onClick={() => setShown(shown * 4)}>
          Show more
        </button>
      )}
    </section>
  );
}

function Change({ change: { kind, summary, before, after } }: { readonly change: RunChange }) {
  const [removed, added] = wordDiff(before ?? '', after ?? '');
  const cell = (side: string, text: string | undefined, ranges: readonly Range[]) => (
    <div className={side}>
      {text ? <LongText text={text} ranges={ranges} /> : <span className="muted">Nothing</span>}
    </div>
  );
  return (
    <article className="change">
      <header className="row">
        <span className="badge capital">{kind}</span>
        <p className="grow">{summary}</p>
      </header>
      {(before ?? after) !== undefined && (
        <div className="pair">
          {cell('before', before, removed)}
          {cell('after', after, added)}
        </div>
      )}
    </article>
  );
}
