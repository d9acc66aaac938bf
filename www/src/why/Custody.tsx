// The way that a piece took, from its source to the wrong words.

import type { BacktrackResult, ChainLink, Piece } from 'agentfootprint-wasm/slim';
import type { ReactNode } from 'react';
import { SLOT_NAMES } from '../run/context.js';
import type { Run } from '../run/run.js';
import { PieceCard } from '../viewer/PieceCard.js';

interface Props {
  readonly run: Run;
  readonly result: BacktrackResult;
  readonly piece: Piece;
  readonly words: string;
  readonly onStep: (step: number) => void;
}

const REASONS: Readonly<Record<ChainLink['verdict'], string>> = {
  confirmed: ', because of:',
  'not-context': ', as it does from the question alone.',
  'not-reproducible': ', which it does not do again.',
  inconclusive: ', and the search could not tell why.',
};

const ORIGINS: Readonly<Record<Piece['source'], string>> = {
  base: 'the agent’s own prompt,',
  user: 'the user, in',
  assistant: 'the model, in',
  'tool-result': 'the tool',
  registry: 'the declaration of the tool',
  rag: 'the retrieved passage',
  memory: 'the memory',
  fact: 'the fact',
  skill: 'the skill',
  instructions: 'the instruction',
  steering: 'the steering',
  custom: 'the injection',
};

/** The earlier calls that a piece came from, earliest first. */
function linksBehind(chain: readonly ChainLink[], pieceId: string, fromCall: number): ChainLink[] {
  return chain
    .filter((link) => link.pieceId === pieceId && link.fromCall === fromCall && link.call < fromCall)
    .flatMap((link) => [...link.causes.flat().flatMap(({ id }) => linksBehind(chain, id, link.call)), link]);
}

export function Custody({ run, result, piece, words, onStep }: Props) {
  const stepOfCall = (number: number): number | undefined => run.calls.find(({ call }) => call === number)?.step;
  const station = (key: string, step: number | undefined, text: ReactNode, more?: ReactNode) => (
    <li key={key}>
      <div className="row">
        <p className="grow">{text}</p>
        {step !== undefined && (
          <button className="link fixed" onClick={() => onStep(step)}>
            Step {step + 1}
          </button>
        )}
      </div>
      {more}
    </li>
  );
  const earlier = [...new Set(linksBehind(result.chain, piece.id, result.call))].map((link, at) =>
    station(
      `earlier ${at}`,
      stepOfCall(link.call),
      <>
        Call {link.call} {link.question === 'reply' ? 'wrote' : 'asked for'} <code>{link.pieceId}</code>
        {REASONS[link.verdict]}
      </>,
      link.causes.flat().map((cause, at) => <PieceCard key={at} piece={cause} />),
    ),
  );
  return (
    <section className="stack" aria-label={`Chain of custody of ${piece.id}`}>
      <h3 className="eyebrow">Chain of custody {result.causes.flat().length > 1 && <code>{piece.id}</code>}</h3>
      <ol className="custody">
        {earlier}
        {station(
          'source',
          undefined,
          <>
            It comes from {ORIGINS[piece.source]} <code>{piece.toolName ?? piece.sourceId ?? piece.id}</code>
            {piece.slot === 'system-prompt' && piece.source !== 'base' && ` (${piece.reason})`}.
          </>,
        )}
        {station(
          'slot',
          run.stepOf.get(piece.runtimeStageId),
          <>
            The stage <code>{piece.runtimeStageId}</code> put it into the {SLOT_NAMES[piece.slot].toLowerCase()}.
          </>,
        )}
        {station(
          'reply',
          stepOfCall(result.call),
          <>
            Call {result.call} read it, and replied with <mark>{words}</mark>.
          </>,
        )}
      </ol>
    </section>
  );
}
