// The whole window takes dropped files.

import { useEffect, useState } from 'react';
import { fileBeingOpened, openFiles } from '../store/files.js';
import { useObserved } from '../store/observable.js';
import { Empty, Loading } from '../ui/Empty.js';

export function DropZone() {
  const [isOver, setOver] = useState(false);
  const opening = useObserved(fileBeingOpened);
  useEffect(() => {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setOver(event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null));
      if (event.type === 'drop') void openFiles([...event.dataTransfer.files]);
    };
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, handle, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  if (!isOver && opening === undefined) return null;
  return (
    <div className="drop-zone">
      {opening === undefined ? (
        <Empty icon="upload" title="Drop a recording">
          <p>Packed or JSON. It stays in this browser.</p>
        </Empty>
      ) : (
        <Loading title={`Opening ${opening}`} />
      )}
    </div>
  );
}
