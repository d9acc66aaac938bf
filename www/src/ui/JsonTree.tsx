// A value as a tree, whose branches are drawn only once they are opened.

import { type ReactNode, useState } from 'react';
import { count, plural } from './format.js';
import { Icon } from './Icon.js';
import { LongText } from './Text.js';

const PAGE = 100;

interface Props {
  readonly value: unknown;
  /** How many levels start open. */
  readonly depth?: number;
  /** Keys of the top level to flag as written. */
  readonly written?: ReadonlySet<string>;
}

const isBranch = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && (Array.isArray(value) ? value : Object.keys(value)).length > 0;

export function JsonTree({ value, depth = 1, written }: Props) {
  const [shown, setShown] = useState(PAGE);
  if (!isBranch(value)) return <Leaf value={value} />;
  const entries: [string, unknown][] = Object.entries(value);
  return (
    <ul className="json">
      {entries.slice(0, shown).map(([name, item]) => (
        <Entry key={name} name={name} value={item} depth={depth}>
          {written?.has(name) && <span className="badge good">written</span>}
        </Entry>
      ))}
      {entries.length > shown && (
        <li>
          <button className="link" onClick={() => setShown(shown * 4)}>
            Show more of {count(entries.length)}
          </button>
        </li>
      )}
    </ul>
  );
}

function Entry({ name, value, depth, children }: { name: string; value: unknown; depth: number; children: ReactNode }) {
  const [isOpen, setOpen] = useState(depth > 0);
  if (!isBranch(value)) {
    return (
      <li className="json-row">
        <span className="json-key">{name}</span>
        {children}
        <Leaf value={value} />
      </li>
    );
  }
  return (
    <li>
      <button className="json-row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? 'down' : 'right'} />
        <span className="json-key">{name}</span>
        {children}
        <span className="muted">
          {Array.isArray(value) ? plural(value.length, 'item') : plural(Object.keys(value).length, 'key')}
        </span>
      </button>
      {isOpen && <JsonTree value={value} depth={depth - 1} />}
    </li>
  );
}

const Leaf = ({ value }: { readonly value: unknown }) =>
  typeof value === 'string' && value !== '' ? (
    <LongText text={value} limit={300} />
  ) : (
    <span className="json-literal">{JSON.stringify(value) ?? 'undefined'}</span>
  );
