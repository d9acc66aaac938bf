import { createRoot } from 'react-dom/client';
import { messageOf } from './run/values.js';
import { App } from './shell/App.js';
import { applyStoredTheme } from './shell/theme.js';
import { watchStoredRuns } from './store/runs.js';
import { Empty } from './ui/Empty.js';
import { loadLibrary } from './wasm.js';

applyStoredTheme();
watchStoredRuns();
const page = await loadLibrary().then(
  () => <App />,
  (error) => (
    <main className="whole">
      <Empty icon="alert" title="The library could not be loaded" isAlert>
        <p>{messageOf(error)}</p>
        <p>The page needs full.wasm beside its folder, and a browser with WebAssembly SIMD.</p>
      </Empty>
    </main>
  ),
);
createRoot(document.getElementById('root') as HTMLElement).render(page);
