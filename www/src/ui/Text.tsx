// Recorded text. It only ever becomes text nodes.

import { type ReactNode, useState } from 'react';
import { count } from './format.js';

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** The ranges must not overlap. */
export function Marked({ text, ranges }: { readonly text: string; readonly ranges: readonly Range[] }) {
  const parts: ReactNode[] = [];
  let at = 0;
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    parts.push(text.slice(at, start), <mark key={start}>{text.slice(start, end)}</mark>);
    at = end;
  }
  return [...parts, text.slice(at)];
}

export function rangesOf(text: string, words: string): Range[] {
  const start = words === '' ? -1 : text.indexOf(words);
  return start < 0 ? [] : [{ start, end: start + words.length }];
}

interface Props {
  readonly text: string;
  readonly ranges?: readonly Range[];
  readonly limit?: number;
}

/** Long text is cut until the reader asks for the rest, but never before a mark. */
export function LongText({ text, ranges = [], limit = 600 }: Props) {
  const [isWhole, setWhole] = useState(false);
  const end = Math.max(limit, ...ranges.map((range) => range.end + 80));
  const isLong = text.length > end + 40;
  return (
    <div className="text">
      <Marked text={isLong && !isWhole ? `${text.slice(0, end)}…` : text} ranges={ranges} />
      {isLong && (
        <button className="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show less' : `Show all ${count(text.length)} characters`}
        </button>
      )}
    </div>
  );
}
