// The edit that is pending, and the button that forks with it.

import { useEffect, useState } from 'react';
import { EndpointForm } from '../playground/EndpointForm.js';
import type { Setup } from '../playground/setup.js';
import { messageOf } from '../run/values.js';
import { go, hrefOf } from '../shell/route.js';
import type { OpenRun } from '../store/runs.js';
import { Note } from '../ui/Empty.js';
import { Icon } from '../ui/Icon.js';
import { describeEdit, type Edit, forkRun } from './fork-run.js';

interface Props {
  readonly opened: OpenRun;
  readonly edit: Edit;
  readonly onCancel: () => void;
}

export function ForkBar({ opened, edit, onCancel }: Props) {
  const { setup } = opened.run;
  const { id, parentId } = opened.entry;
  const [running, setRunning] = useState<AbortController>();
  const [problem, setProblem] = useState<string>();
  useEffect(() => () => running?.abort(), [running]);

  const start = (from: Setup): void => {
    const controller = new AbortController();
    setRunning(controller);
    setProblem(undefined);
    forkRun(opened, from, edit, controller.signal).then(
      ({ entry }) => go({ page: 'compare', id, otherId: entry.id }),
      (error) => {
        setProblem(messageOf(error));
        setRunning(undefined);
      },
    );
  };
  const canFork = setup !== undefined && !setup.isFork;
  return (
    <section className="fork-bar stack" aria-label="Fork">
      <div className="row wrap">
        <p className="grow">
          Run again from call {edit.call}, without <strong>{describeEdit(edit)}</strong>
        </p>
        <button className="button quiet" onClick={onCancel}>
          Cancel
        </button>
        {canFork && (
          <button className="button primary" disabled={running !== undefined} onClick={() => start(setup)}>
            {running ? <span className="spinner" /> : <Icon name="fork" />} {running ? 'Forking' : 'Fork and compare'}
          </button>
        )}
      </div>
      {problem !== undefined && <Note isAlert>{problem}</Note>}
      {canFork && !setup.isScripted && (
        <details className="settings" open={problem !== undefined}>
          <summary className="small">This calls {setup.model} at your endpoint</summary>
          <EndpointForm model={{ name: setup.model }} />
        </details>
      )}
      {setup?.isFork && (
        <Note>
          This run is itself a fork. Switch all the pieces off in{' '}
          {parentId ? <a href={hrefOf({ page: 'run', id: parentId })}>the original</a> : 'the original'} instead.
        </Note>
      )}
      {setup === undefined && (
        <>
          <p className="muted small">
            A fork runs the agent’s code, which is not in this file. Run this where the agent is, then drop the result
            here and choose “Compare with”.
          </p>
          <pre className="card mono text">
            {`const forked = await fork(agent, recording, ${JSON.stringify(edit)});\n`}
            {"writeFileSync('fork.json', JSON.stringify(forked.recording));"}
          </pre>
        </>
      )}
    </section>
  );
}
