// Text in which selected words offer a "Why?" button.

import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Icon } from '../ui/Icon.js';

interface Props {
  readonly onWhy: (words: string) => void;
  readonly children: ReactNode;
}

interface Selected {
  readonly words: string;
  readonly left: number;
  readonly top: number;
}

const BUTTON_WIDTH = 76;

function selectedIn(element: HTMLElement): Selected | undefined {
  const [selection, text] = [getSelection(), element.querySelector('.text')];
  if (!selection?.rangeCount || !text || !selection.containsNode(text, true)) return undefined;
  // A triple click, or a long drag, ends outside the text.
  const range = selection.getRangeAt(0).cloneRange();
  if (!text.contains(range.startContainer)) range.setStart(text, 0);
  if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
  const [words, { left, width, bottom }] = [range.toString().trim(), range.getBoundingClientRect()];
  const centred = Math.max(0, Math.min(left + (width - BUTTON_WIDTH) / 2, innerWidth - BUTTON_WIDTH));
  return words === '' ? undefined : { words, left: centred, top: Math.min(bottom + 6, innerHeight - 40) };
}

export function Selectable({ onWhy, children }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState<Selected>();
  useEffect(() => {
    const read = (): void => setSelected(element.current ? selectedIn(element.current) : undefined);
    const listening = new AbortController();
    for (const type of ['selectionchange', 'scroll'])
      document.addEventListener(type, read, { capture: true, signal: listening.signal });
    return () => listening.abort();
  }, []);
  return (
    <div ref={element}>
      {children}
      {selected && (
        <button
          className="button primary why-button"
          style={{ left: selected.left, top: selected.top, width: BUTTON_WIDTH }}
          // Pressing would otherwise clear the selection, and the button with it.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => {
            getSelection()?.removeAllRanges();
            onWhy(selected.words);
          }}
        >
          <Icon name="search" /> Why?
        </button>
      )}
    </div>
  );
}
