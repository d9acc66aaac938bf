// The three slots of a model call, piece by piece, and what was left out of them.

import { memo, type ReactNode, useState } from 'react';
import type { Edit } from '../compare/fork-run.js';
import { type ShownContext, type ShownPiece, SLOT_NAMES } from '../run/context.js';
import type { Run } from '../run/run.js';
import type { ModelSpan } from '../run/spans.js';
import { useCallContext } from '../run/use-context.js';
import { Loading, Note } from '../ui/Empty.js';
import { count, plural } from '../ui/format.js';
import { PieceCard, sizeOf } from './PieceCard.js';

interface Props {
  readonly run: Run;
  readonly call: ModelSpan;
  readonly edit: Edit | undefined;
  readonly onEdit: (edit: Edit | undefined) => void;
}

export function Slots({ run, call, edit, onEdit }: Props) {
  const answer = useCallContext(run, call);
  if (answer === undefined) return <Loading title="Reading the context" />;
  if ('error' in answer) return <Note isAlert>{answer.error}</Note>;
  return (
    <div className="slots" aria-busy={answer.context.call !== call.call}>
      <Context context={answer.context} edit={edit} onEdit={onEdit} />
    </div>
  );
}

const Context = memo(function Context({
  context,
  edit,
  onEdit,
}: { context: ShownContext } & Pick<Props, 'edit' | 'onEdit'>) {
  const { call, pieces, leftOut, gone } = context;
  const off = edit?.call === call ? edit.without : [];
  const question = pieces.findLast(({ source }) => source === 'user');
  const toggle = (id: string): void => {
    const without = off.includes(id) ? off.filter((other) => other !== id) : [...off, id];
    onEdit(without.length > 0 ? { call, without } : undefined);
  };
  const switchable = (piece: ShownPiece) => (
    <PieceCard key={piece.id} piece={piece} isOff={off.includes(piece.id)}>
      {leftOut && piece !== question && (
        <input
          type="checkbox"
          role="switch"
          aria-label={`Include ${piece.id}`}
          title="Switch it off to fork the run without it"
          checked={!off.includes(piece.id)}
          onChange={() => toggle(piece.id)}
        />
      )}
    </PieceCard>
  );
  const absent = (piece: ShownPiece, at: number) => <PieceCard key={at} piece={piece} isLeftOut />;
  const unexplained = gone.filter((piece) => !leftOut?.some(({ id, text }) => id === piece.id || text === piece.text));

  return (
    <>
      {leftOut === undefined && (
        <Note>
          This recording has no journal, so these pieces come from its events. It does not say what was left out or
          which triggers fired, and it cannot be forked or backtracked.
        </Note>
      )}
      <Shares pieces={pieces} />
      {Object.entries(SLOT_NAMES).map(([slot, name]) => (
        <Group key={slot} name={name} pieces={pieces.filter((piece) => piece.slot === slot)} card={switchable} />
      ))}
      {leftOut && <Group name="Left out" pieces={leftOut} card={absent} />}
      {unexplained.length > 0 && <Group name="Gone since the last call" pieces={unexplained} card={absent} />}
    </>
  );
});

/** How much of the request each source takes. */
function Shares({ pieces }: { readonly pieces: readonly ShownPiece[] }) {
  const sizes = new Map<string, number>();
  for (const piece of pieces) sizes.set(piece.source, (sizes.get(piece.source) ?? 0) + sizeOf(piece));
  const total = [...sizes.values()].reduce((a, b) => a + b, 0);
  if (total === 0) return null;
  return (
    <div className="stack">
      <h3 className="eyebrow">What the model saw</h3>
      <div className="shares">
        {[...sizes].map(([source, size]) => (
          <span key={source} data-source={source} style={{ flexGrow: size }} />
        ))}
      </div>
      <ul className="legend" aria-label="Share of the request, by source">
        {[...sizes].map(([source, size]) => (
          <li key={source} data-source={source}>
            {source} {size > 0 && size < total / 100 ? '<1' : Math.round((100 * size) / total)}%
          </li>
        ))}
      </ul>
    </div>
  );
}

const SHOWN_AT_FIRST = 12;

interface GroupProps {
  readonly name: string;
  readonly pieces: readonly ShownPiece[];
  readonly card: (piece: ShownPiece, at: number) => ReactNode;
}

/** A long conversation shows its end, and any other long list its start. */
function Group({ name, pieces, card }: GroupProps) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const [hidden, showsEnd] = [pieces.length - shown, name === SLOT_NAMES.messages];
  const size = pieces.reduce((all, piece) => all + sizeOf(piece), 0);
  const more = hidden > 0 && (
    <button className="button" onClick={() => setShown(shown * 4)}>
      Show {showsEnd ? 'earlier' : 'more'} pieces ({count(hidden)} hidden)
    </button>
  );
  return (
    <section className="stack" aria-label={name}>
      <div className="row">
        <h3 className="eyebrow grow">{name}</h3>
        <span className="muted small">
          {pieces.length === 0 ? 'Nothing' : `${plural(pieces.length, 'piece')} · ${plural(size, 'character')}`}
        </span>
      </div>
      {showsEnd && more}
      {(showsEnd ? pieces.slice(-shown) : pieces.slice(0, shown)).map(card)}
      {!showsEnd && more}
    </section>
  );
}
