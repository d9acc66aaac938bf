// One recording: its timeline and chart, and the panels for the step that is chosen.

import { useState } from 'react';
import { Chart } from '../chart/Chart.js';
import { ForkBar } from '../compare/ForkBar.js';
import type { Edit } from '../compare/fork-run.js';
import { callAt, type Run } from '../run/run.js';
import { countUpTo } from '../run/steps.js';
import { useObserved } from '../store/observable.js';
import type { OpenRun } from '../store/runs.js';
import { useRun } from '../store/use-run.js';
import { Boundary } from '../ui/Boundary.js';
import { Empty, Loading } from '../ui/Empty.js';
import { Tabs } from '../ui/Tabs.js';
import { LongText } from '../ui/Text.js';
import { askWhy, inquiryOf } from '../why/inquiry.js';
import { WhyPanel } from '../why/WhyPanel.js';
import { DetailsPanel } from './DetailsPanel.js';
import { Ending } from './Ending.js';
import { EventsPanel } from './EventsPanel.js';
import { RunHeader } from './RunHeader.js';
import { StatePanel } from './StatePanel.js';
import { StepStrip } from './StepStrip.js';
import { Timeline } from './Timeline.js';

export function RunPage({ id }: { readonly id: string }) {
  const loaded = useRun(id);
  if (loaded === undefined) return <Loading title="Opening the recording" />;
  return 'problem' in loaded ? <MissingRun problem={loaded.problem} /> : <RunView opened={loaded} />;
}

export const MissingRun = ({ problem }: { readonly problem: string }) => (
  <Empty icon="file" title="This run cannot be opened" isAlert>
    <p>{problem}</p>
    <a className="button" href="#/">
      Go to the playground
    </a>
  </Empty>
);

const LONGEST_TITLE = 60;
const TABS = ['Details', 'State', 'Events', 'Why?'] as const;

/** The answer's model call, or else the last thing that the run was doing. */
const firstCursor = ({ status, calls, spans }: Run): number =>
  ((status === 'answered' ? calls.at(-1) : undefined) ?? spans.at(-1))?.step ?? 0;

function RunView({ opened }: { readonly opened: OpenRun }) {
  const { run } = opened;
  const inquiry = useObserved(inquiryOf(opened.entry.id));
  const [tab, setTab] = useState<(typeof TABS)[number]>(inquiry ? 'Why?' : 'Details');
  const [cursor, setCursor] = useState(() => inquiry?.call?.step ?? firstCursor(run));
  const [edit, setEdit] = useState<Edit>();
  const step = run.steps[cursor];

  const inspect = (at: number): void => {
    setCursor(at);
    if (tab === 'Why?') setTab('Details');
  };
  const pickStage = (path: string): void => {
    const visits = run.visits.get(path) ?? [];
    const passed = countUpTo(visits, cursor);
    // Picking the current stage again goes to its next visit.
    inspect(visits[step?.path === path ? passed % visits.length : Math.max(0, passed - 1)] ?? cursor);
  };
  const why = (words: string, call?: number): void => {
    setCursor(askWhy(opened, words, call)?.step ?? cursor);
    setTab('Why?');
  };

  return (
    <div className="page viewer">
      <RunHeader opened={opened} />
      <StepStrip run={run} cursor={cursor} onChange={setCursor} />
      <div className="panes">
        <div className="inspector">
          <div className="exchange" role="group" aria-label="Message and answer" tabIndex={0}>
            {run.question.length > LONGEST_TITLE && (
              <details>
                <summary className="muted small">The whole message</summary>
                <LongText text={run.question} />
              </details>
            )}
            <Ending run={run} words={inquiry?.words} onWhy={why} />
          </div>
          <Tabs names={TABS} current={tab} onChange={setTab}>
            <Boundary>
              {tab === 'Details' && (
                <DetailsPanel
                  run={run}
                  cursor={cursor}
                  call={callAt(run, cursor)}
                  edit={edit}
                  onEdit={setEdit}
                  onWhy={why}
                  onStep={setCursor}
                />
              )}
              {tab === 'State' && <StatePanel step={step} />}
              {tab === 'Events' && <EventsPanel run={run} cursor={cursor} onStep={setCursor} />}
              {tab === 'Why?' && <WhyPanel opened={opened} onStep={inspect} onEdit={setEdit} />}
            </Boundary>
          </Tabs>
          {edit && (
            <ForkBar key={JSON.stringify(edit)} opened={opened} edit={edit} onCancel={() => setEdit(undefined)} />
          )}
        </div>
        <div className="overview">
          <Boundary>
            <Timeline run={run} cursor={cursor} onStep={inspect} />
          </Boundary>
          <Boundary>
            <Chart
              structure={run.recording.structure}
              visits={run.visits}
              cursor={cursor}
              active={step ? [step.path] : []}
              onPick={pickStage}
            />
          </Boundary>
        </div>
      </div>
    </div>
  );
}
