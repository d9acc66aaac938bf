import { useObserved } from '../store/observable.js';
import { TextArea } from '../ui/Field.js';
import { Icon } from '../ui/Icon.js';
import { ScriptedBadge } from '../ui/StatusBadge.js';
import { draft, editDraft } from './draft.js';
import { liveRun, startRun } from './live-run.js';
import { LiveView } from './LiveView.js';
import { SCENARIOS } from './scenarios.js';
import { SetupEditor } from './SetupEditor.js';

export function Playground() {
  const [current, live] = [useObserved(draft), useObserved(liveRun)];
  return (
    <div className="page playground">
      <title>Playground · agentfootprint-wasm</title>
      <header className="page-head">
        <h1>Playground</h1>
        <p className="muted">Run an agent in this tab, then see why it answered as it did.</p>
      </header>
      <div className="scenarios" role="group" aria-label="Scenarios">
        {SCENARIOS.map(({ icon, summary, setup }) => (
          <button
            key={setup.scenario}
            className="scenario"
            aria-pressed={setup.scenario === current.scenario}
            disabled={live?.stop !== undefined}
            onClick={() => {
              editDraft(setup);
              liveRun.set(undefined);
            }}
          >
            <strong className="row">
              <Icon name={icon} /> {setup.scenario}
            </strong>
            <span className="muted small">{summary}</span>
          </button>
        ))}
      </div>
      <div className="workbench">
        <section className="stage-area" aria-label="Run">
          <div
            className="composer"
            onKeyDown={({ key, ctrlKey, metaKey }) => {
              if (key === 'Enter' && (ctrlKey || metaKey)) void startRun(current);
            }}
          >
            <TextArea
              label="Message"
              isBare
              value={current.question}
              onChange={(question) => editDraft({ question })}
            />
            {current.isScripted && <ScriptedBadge />}
            <button
              className={live?.stop ? 'button' : 'button primary'}
              title={live?.stop ? undefined : 'Ctrl+Enter'}
              onClick={live?.stop ?? (() => void startRun(current))}
            >
              <Icon name={live?.stop ? 'stop' : 'play'} /> {live?.stop ? 'Stop' : 'Run'}
            </button>
          </div>
          <LiveView live={live} />
        </section>
        <SetupEditor />
      </div>
    </div>
  );
}
