import { useRef } from 'react';
import { openFiles } from '../store/files.js';
import { useObserved } from '../store/observable.js';
import { entries, type RunEntry } from '../store/runs.js';
import { when } from '../ui/format.js';
import { Icon, type IconName } from '../ui/Icon.js';
import { StatusBadge } from '../ui/StatusBadge.js';
import { hrefOf, type Route } from './route.js';
import { chooseTheme, theme, THEMES } from './theme.js';

const ORIGIN_ICONS: Readonly<Record<RunEntry['origin'], IconName>> = { playground: 'play', file: 'file', fork: 'fork' };

export function Sidebar({ route, onLeave }: { readonly route: Route; readonly onLeave: () => void }) {
  const [runs, chosenTheme] = [useObserved(entries), useObserved(theme)];
  const picker = useRef<HTMLInputElement>(null);
  return (
    <nav className="sidebar" aria-label="Main">
      <a className="nav-item" href="#/" aria-current={route.page === 'playground'} onClick={onLeave}>
        <Icon name="play" /> Playground
      </a>
      <button className="nav-item" onClick={() => picker.current?.click()}>
        <Icon name="upload" /> Open a recording
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void openFiles([...(currentTarget.files ?? [])]).then(onLeave);
          currentTarget.value = '';
        }}
      />
      <h2 className="eyebrow">Runs</h2>
      <div className="run-list">
        {runs?.length === 0 && (
          <p className="muted">No runs yet. Run a scenario, or drop a recording anywhere on this page.</p>
        )}
        <ul aria-label="Runs">
          {runs?.map(({ id, title, label, origin, savedAt, status }) => (
            <li key={id}>
              <a
                className="run-link"
                href={hrefOf({ page: 'run', id })}
                aria-current={route.page === 'run' && route.id === id}
                onClick={onLeave}
              >
                <span className="row">
                  <span className="clip grow">{title}</span>
                  {status !== 'answered' && <StatusBadge status={status} />}
                </span>
                <span className="row muted small">
                  <Icon name={ORIGIN_ICONS[origin]} />
                  <span className="clip grow">{label}</span>
                  <time>{when(savedAt)}</time>
                </span>
              </a>
            </li>
          ))}
        </ul>
      </div>
      <div className="segments" role="group" aria-label="Theme">
        {THEMES.map((name) => (
          <button key={name} className="capital" aria-pressed={name === chosenTheme} onClick={() => chooseTheme(name)}>
            {name}
          </button>
        ))}
      </div>
    </nav>
  );
}
