// A list of any length, of which only the rows in view exist.

import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';

const ROW_HEIGHT = 30;
const SPARE_ROWS = 3;

interface Props {
  readonly label: string;
  readonly length: number;
  /** The row to keep in view. */
  readonly current: number;
  readonly row: (at: number) => ReactNode;
}

export function VirtualList({ label, length, current, row }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(0);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setHeight(entry?.contentRect.height ?? 0));
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element === null || current < 0 || height === 0) return;
    const offset = current * ROW_HEIGHT - element.scrollTop;
    if (offset < 0 || offset + ROW_HEIGHT > height) element.scrollTop = (current + 0.5) * ROW_HEIGHT - height / 2;
    setTop(element.scrollTop);
  }, [current, height, length]);

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const shown = Math.max(0, Math.min(length - first, Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS));
  return (
    <div className="virtual" ref={scroller} onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}>
      <ul aria-label={label} style={{ height: length * ROW_HEIGHT }}>
        {Array.from({ length: shown }, (_, offset) => first + offset).map((at) => (
          <li
            key={at}
            aria-posinset={at + 1}
            aria-setsize={length}
            style={{ top: at * ROW_HEIGHT, height: ROW_HEIGHT }}
          >
            {row(at)}
          </li>
        ))}
      </ul>
    </div>
  );
}
