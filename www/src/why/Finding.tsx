// What a search found, how it got into the request, and the probes that show it.

import type { BacktrackResult, BacktrackVerdict, Piece } from 'agentfootprint-wasm/slim';
import { Fragment } from 'react';
import { type Edit, editWithout } from '../compare/fork-run.js';
import type { Prices } from '../playground/setup.js';
import type { Run } from '../run/run.js';
import { Note } from '../ui/Empty.js';
import { Icon } from '../ui/Icon.js';
import { PieceCard } from '../viewer/PieceCard.js';
import { Custody } from './Custody.js';
import { Evidence } from './Evidence.js';
import { Spending } from './Narrowing.js';

const HEADLINES: Readonly<Record<BacktrackVerdict, string>> = {
  confirmed: 'Cause confirmed',
  'not-reproducible': 'The model does not say it again',
  'not-context': 'The context is not the cause',
  inconclusive: 'No cause was confirmed',
};

interface Props {
  readonly run: Run;
  readonly result: BacktrackResult;
  readonly words: string;
  readonly prices: Prices | undefined;
  readonly onStep: (step: number) => void;
  readonly onEdit: (edit: Edit) => void;
}

const cards = (pieces: readonly Piece[], isLeftOut?: boolean) =>
  pieces.map((piece) => <PieceCard key={piece.id} piece={piece} isLeftOut={isLeftOut} />);

export function Finding({ run, result, words, prices, onStep, onEdit }: Props) {
  const { verdict, summary, call, causes, missing, suspects, carriers, notes } = result;
  const culprits = [...new Map(causes.flat().map((piece) => [piece.id, piece])).values()];
  // A set works only whole, so one piece of each is enough to take out.
  const breakers = culprits.filter(({ id }) => causes.some(([first]) => first?.id === id));
  const titled = (title: string, pieces: readonly Piece[], isLeftOut?: boolean) =>
    pieces.length > 0 && (
      <section className="stack" aria-label={title}>
        <h3 className="eyebrow">{title}</h3>
        {cards(pieces, isLeftOut)}
      </section>
    );
  return (
    <>
      <header className="row wrap verdict" data-verdict={verdict} role="status">
        <span className="tile">
          <Icon name={verdict === 'confirmed' ? 'check' : 'info'} />
        </span>
        <div className="grow">
          <h2>{HEADLINES[verdict]}</h2>
          <p>{summary}</p>
          <Spending calls={result.calls} usage={result.usage} prices={prices} />
        </div>
        {culprits.length > 0 && (
          <button className="button primary" onClick={() => onEdit(editWithout(call, breakers))}>
            <Icon name="fork" /> Try without it
          </button>
        )}
      </header>
      {causes.length > 0 && (
        <section className="stack culprits" aria-label="Cause">
          {causes.map((set, at) => (
            <Fragment key={at}>
              {(causes.length > 1 || set.length > 1) && (
                <h3 className="eyebrow">
                  {causes.length > 1 && `Cause ${at + 1}: `}
                  {set.length > 1 ? 'These pieces together' : 'Enough by itself'}
                </h3>
              )}
              {cards(set)}
            </Fragment>
          ))}
        </section>
      )}
      {titled('Left out, and would have fixed it', missing, true)}
      {missing.length > 0 && (
        <Note>
          A fork can only take context out. To let this in, change the rule or the limit that kept it out, and run
          again.
        </Note>
      )}
      {titled('Suspected, not confirmed', [...new Map(suspects.flat().map((piece) => [piece.id, piece])).values()])}
      {titled('Signed reasoning that could carry a cause', carriers)}
      {culprits.map((piece) => (
        <Custody key={piece.id} run={run} result={result} piece={piece} words={words} onStep={onStep} />
      ))}
      {notes.map((note) => (
        <Note key={note}>{note}</Note>
      ))}
      <Evidence result={result} />
    </>
  );
}
