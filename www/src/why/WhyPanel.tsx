import { useState } from 'react';
import type { Edit } from '../compare/fork-run.js';
import { EndpointForm } from '../playground/EndpointForm.js';
import { useObserved } from '../store/observable.js';
import type { OpenRun } from '../store/runs.js';
import { Empty, Note } from '../ui/Empty.js';
import { Field } from '../ui/Field.js';
import { Icon } from '../ui/Icon.js';
import { Finding } from './Finding.js';
import { callsThatSaid, inquiryOf, pose, search } from './inquiry.js';
import { Narrowing, Spending } from './Narrowing.js';

interface Props {
  readonly opened: OpenRun;
  readonly onStep: (step: number) => void;
  readonly onEdit: (edit: Edit) => void;
}

export function WhyPanel({ opened, onStep, onEdit }: Props) {
  const { run } = opened;
  const inquiry = useObserved(inquiryOf(opened.entry.id));
  const [otherModel, setOtherModel] = useState<string>();
  const [budget, setBudget] = useState('60');
  const [isDeterministic, setDeterministic] = useState(false);
  if (run.journal === undefined) {
    return (
      <Empty icon="search" title="This recording cannot be backtracked">
        <p>It has no journal of the exact requests. Record the run with recordRun() of agentfootprint-wasm.</p>
      </Empty>
    );
  }

  const { words = '', call, stop, result, problem } = inquiry ?? {};
  const candidates = callsThatSaid(run, words);
  const isScripted = run.setup?.isScripted === true;
  const model = otherModel ?? (call ?? run.calls.at(-1))?.name ?? '';
  const start = (): void =>
    void search(opened, isScripted ? undefined : { model, maxCalls: Number(budget), isDeterministic });

  return (
    <div className="panel">
      <form
        className="row wrap why-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (stop) stop();
          else start();
        }}
      >
        <Field
          label="The wrong words"
          isBare
          placeholder="The words that are wrong"
          value={words}
          onChange={(typed) => pose(opened, typed)}
        />
        {candidates.length > 1 && (
          <select
            className="button"
            aria-label="The call to examine"
            value={call?.call}
            onChange={({ target }) => pose(opened, words, Number(target.value))}
          >
            {candidates.map(({ call }) => (
              <option key={call} value={call}>
                In call {call}
              </option>
            ))}
          </select>
        )}
        <button className={stop || result ? 'button' : 'button primary'} disabled={call === undefined}>
          <Icon name={stop ? 'stop' : 'search'} /> {stop ? 'Stop' : result ? 'Search again' : 'Find the cause'}
        </button>
      </form>
      {words !== '' && call === undefined && (
        <Note>No model’s reply holds these exact words. Choose fewer, from within one reply.</Note>
      )}
      {problem !== undefined && <Note isAlert>{problem}</Note>}
      {inquiry?.progress && problem !== undefined && <Spending {...inquiry.progress} prices={inquiry.prices} />}
      {inquiry && call && stop && <Narrowing run={run} call={call} inquiry={inquiry} />}
      {result && (
        <Finding run={run} result={result} words={words} prices={inquiry?.prices} onStep={onStep} onEdit={onEdit} />
      )}
      {!stop && !isScripted && (
        <details className="card settings" open={result?.verdict !== 'confirmed'}>
          <summary>The model to ask, at most {budget} times</summary>
          <EndpointForm model={{ name: model, onChange: setOtherModel }} />
          <div className="endpoint">
            <Field label="Most model calls" type="number" min={1} value={budget} onChange={setBudget} />
            <label className="row">
              <input
                type="checkbox"
                checked={isDeterministic}
                onChange={({ target }) => setDeterministic(target.checked)}
              />
              The model always answers alike
            </label>
          </div>
        </details>
      )}
      {!stop && !result && problem === undefined && (
        <Empty icon="search" title="Why did it say that?">
          <p>
            Select the wrong words in the answer, or type them above. The model is then asked again with pieces of its
            context taken out, until one sentence is left. No tool runs.
          </p>
        </Empty>
      )}
    </div>
  );
}
