import type { ReactNode } from 'react';
import type { ShownPiece } from '../run/context.js';
import type { ToolRequest } from '../run/spans.js';
import { textOf } from '../run/values.js';
import { count } from '../ui/format.js';
import { JsonTree } from '../ui/JsonTree.js';
import { LongText } from '../ui/Text.js';

const spelled = ({ name, args }: ToolRequest): string => `${name}(${textOf(args)})`;

export const sizeOf = ({ text, toolRequests = [] }: ShownPiece): number =>
  text.length + toolRequests.map(spelled).join('').length;

export const ToolRequests = ({ requests }: { readonly requests: readonly ToolRequest[] }) =>
  requests.map((request, at) => (
    <div key={at} className="mono">
      <LongText text={spelled(request)} />
    </div>
  ));

interface Props {
  readonly piece: ShownPiece;
  readonly isOff?: boolean;
  readonly isLeftOut?: boolean;
  /** A control at the end of its heading. */
  readonly children?: ReactNode;
}

export function PieceCard({ piece, isOff, isLeftOut, children }: Props) {
  const { id, slot, source, sourceId, toolName, text, reason, trigger, change, masked, sentences, inputSchema } = piece;
  const name = slot === 'messages' ? (toolName ?? id) : (sourceId ?? id);
  return (
    <article className="piece" aria-label={id} data-source={source} data-off={isOff} data-left-out={isLeftOut}>
      <header className="row">
        <div className="row wrap grow">
          <span className="source">{source}</span>
          {name !== source && <strong className="mono">{name}</strong>}
          {change && <span className="badge good">{change}</span>}
          {masked && <span className="badge warn">masked</span>}
          <span className="muted small">
            {reason}
            {trigger && !reason.startsWith(trigger) && ` · trigger: ${trigger}`}
          </span>
        </div>
        <span className="muted small fixed">{count(sizeOf(piece))} chars</span>
        {children}
      </header>
      {text !== '' && <LongText text={text} ranges={sentences} />}
      <ToolRequests requests={piece.toolRequests ?? []} />
      {inputSchema !== undefined && <JsonTree value={{ inputSchema }} depth={0} />}
    </article>
  );
}
