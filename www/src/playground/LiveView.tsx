// A run as it goes: what is said, and where in the chart it is.

import { checkInApproved, checkInDeclined } from 'agentfootprint-wasm/slim';
import { useMemo } from 'react';
import { Chart } from '../chart/Chart.js';
import { go, hrefOf } from '../shell/route.js';
import type { OpenRun } from '../store/runs.js';
import { Empty, Note } from '../ui/Empty.js';
import { Icon } from '../ui/Icon.js';
import { Ending } from '../viewer/Ending.js';
import { RunTotals } from '../viewer/RunTotals.js';
import { askWhy } from '../why/inquiry.js';
import type { Line, LiveRun } from './live-run.js';
import { SCENARIOS } from './scenarios.js';

export function LiveView({ live }: { readonly live: LiveRun | undefined }) {
  const begun = live?.begun;
  const visits = useMemo(() => {
    const byPath = new Map(begun?.map((path) => [path, [] as number[]]));
    begun?.forEach((path, at) => byPath.get(path)?.push(at));
    return byPath;
  }, [begun]);

  if (live === undefined) {
    return (
      <Empty icon="play" title="Run it, then ask why">
        <ol className="how-to">
          <li>Press Run. The answer streams in, and the run is recorded.</li>
          <li>Select the words in the answer that look wrong.</li>
          <li>See the sentence that caused them, and fork the run without it.</li>
        </ol>
      </Empty>
    );
  }
  const { structure, active, lines, approval, saved, problem } = live;
  if (problem !== undefined) {
    return (
      <Empty icon="alert" title="The run could not start" isAlert>
        <p>{problem}</p>
      </Empty>
    );
  }
  // Once the answer has its own card, the reply that streamed it would be there twice.
  const isWorthShowing = ({ kind, text, isDone }: Line): boolean =>
    kind === 'tool' || (text === '' ? !isDone && !saved : text !== saved?.run.ending);
  return (
    <div className="live">
      <div className="transcript" role="log" aria-label="Transcript" tabIndex={0}>
        {lines.filter(isWorthShowing).map(({ key, kind, title, text, isDone }) => (
          <div key={key} className={`line kind-${kind}`}>
            <Icon name={kind} />
            <div className="grow">
              <div className="mono muted">{title}</div>
              <div className={isDone || saved || approval ? 'text' : 'text streaming'}>{text}</div>
            </div>
          </div>
        ))}
        {approval && <Approval {...approval} />}
        {saved && <Outcome saved={saved} />}
      </div>
      {structure && <Chart structure={structure} visits={visits} cursor={Infinity} active={active} />}
    </div>
  );
}

const DECIDER = { by: 'playground' };

const Approval = ({ request, decide }: NonNullable<LiveRun['approval']>) => (
  <div className="card approval stack">
    <strong className="row">
      <Icon name="pause" /> The run waits for your consent
    </strong>
    <p>{request.evidence.willDo}</p>
    <div className="row">
      <button className="button primary" onClick={() => decide(checkInApproved(DECIDER))}>
        Approve
      </button>
      <button className="button" onClick={() => decide(checkInDeclined(DECIDER))}>
        Decline
      </button>
    </div>
  </div>
);

function Outcome({ saved }: { readonly saved: OpenRun }) {
  const { run, entry } = saved;
  const route = { page: 'run', id: entry.id } as const;
  // A hint speaks of the scenario as it comes, and could be false of an edited one.
  const hint = SCENARIOS.find(({ setup }) =>
    Object.entries(setup).every(
      ([field, value]) => JSON.stringify(value) === JSON.stringify(run.setup?.[field as keyof typeof setup]),
    ),
  )?.hint;
  return (
    <>
      <Ending
        run={run}
        onWhy={(words) => {
          askWhy(saved, words);
          go(route);
        }}
      />
      {hint && run.status === 'answered' && run.setup?.isScripted && <Note>{hint}</Note>}
      <RunTotals totals={run.totals} />
      <a className="button" href={hrefOf(route)}>
        Open the recording <Icon name="right" />
      </a>
    </>
  );
}
