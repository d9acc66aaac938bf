import { useEffect, useState } from 'react';
import { ComparePage } from '../compare/ComparePage.js';
import { Playground } from '../playground/Playground.js';
import { Boundary } from '../ui/Boundary.js';
import { Icon } from '../ui/Icon.js';
import { RunPage } from '../viewer/RunPage.js';
import { DropZone } from './DropZone.js';
import { Notices } from './Notices.js';
import { hrefOf, useRoute } from './route.js';
import { Sidebar } from './Sidebar.js';

export function App() {
  const route = useRoute();
  const [isMenuOpen, setMenuOpen] = useState(false);
  useEffect(() => void scrollTo(0, 0), [route]);
  return (
    <div className="app" data-menu-open={isMenuOpen}>
      <header className="brand">
        <img src="icon.svg" alt="" />
        <span>
          agentfootprint<span className="muted">-wasm</span>
        </span>
        <button className="button quiet" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
          <Icon name={isMenuOpen ? 'close' : 'menu'} />
          Runs
        </button>
      </header>
      <Sidebar route={route} onLeave={() => setMenuOpen(false)} />
      <main>
        <Boundary key={hrefOf(route)}>
          {route.page === 'playground' && <Playground />}
          {route.page === 'run' && <RunPage id={route.id} />}
          {route.page === 'compare' && <ComparePage ids={[route.id, route.otherId]} />}
        </Boundary>
      </main>
      <DropZone />
      <Notices />
    </div>
  );
}
