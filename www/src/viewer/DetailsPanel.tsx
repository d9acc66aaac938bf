// What happened at the step: its tool calls, or the model call that it belongs to.

import type { Edit } from '../compare/fork-run.js';
import type { Run } from '../run/run.js';
import type { ModelSpan, Span } from '../run/spans.js';
import { textOf } from '../run/values.js';
import { Empty, Note } from '../ui/Empty.js';
import { count, dollars, duration } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { JsonTree } from '../ui/JsonTree.js';
import { LongText } from '../ui/Text.js';
import { Selectable } from '../why/Selectable.js';
import { ToolRequests } from './PieceCard.js';
import { Slots } from './Slots.js';

interface Props {
  readonly run: Run;
  readonly cursor: number;
  readonly call: ModelSpan | undefined;
  readonly edit: Edit | undefined;
  readonly onEdit: (edit: Edit | undefined) => void;
  readonly onWhy: (words: string, call: number) => void;
  readonly onStep: (step: number) => void;
}

export function DetailsPanel({ run, cursor, call, edit, onEdit, onWhy, onStep }: Props) {
  const tools = run.spans.filter(({ kind, step }) => kind === 'tool' && step === cursor);
  if (tools.length > 0) {
    return (
      <div className="panel">
        {tools.map((tool) => (
          <ToolCall key={tool.key} span={tool} />
        ))}
      </div>
    );
  }
  if (call === undefined) {
    return (
      <Empty icon="model" title="No model call">
        <p>This recording has none, so there is no context to show.</p>
      </Empty>
    );
  }

  const { name, usage, usd, stopReason, failure, toolRequests = [] } = call;
  const [step, reply] = [run.steps[cursor], textOf(call.output)];
  const isTheAnswer = reply === run.ending && toolRequests.length === 0;
  const facts = [
    name,
    usage && `${count(usage.input)} tokens in, ${count(usage.output)} out`,
    !call.isOpen && duration(call.end - call.start),
    usd !== undefined && dollars(usd),
    stopReason,
  ];
  const neighbour = (by: number, label: string) => {
    const other = run.calls[run.calls.indexOf(call) + by];
    return (
      <button
        className="button square"
        aria-label={label}
        disabled={!other}
        onClick={() => other && onStep(other.step)}
      >
        <Icon name={by < 0 ? 'left' : 'right'} />
      </button>
    );
  };
  return (
    <div className="panel">
      <header className="row kind-model">
        <span className="tile">
          <Icon name="model" />
        </span>
        <div className="grow">
          <h2>
            Model call {count(call.call)} of {count(run.calls.length)}
          </h2>
          <p className="muted small">{facts.filter(Boolean).join(' · ')}</p>
        </div>
        {neighbour(-1, 'Previous model call')}
        {neighbour(1, 'Next model call')}
      </header>
      {step && step.id !== call.stageId && (
        <p className="muted small">
          The current step, {step.name}, comes {cursor < call.step ? 'before' : 'after'} this call.
          {step.description && ` ${step.description}.`}
        </p>
      )}
      {failure !== undefined && failure !== run.ending && <Note isAlert>{failure}</Note>}
      {!isTheAnswer && (reply !== '' || toolRequests.length > 0) && (
        <section className="stack" aria-label="Reply">
          <h3 className="eyebrow">Reply</h3>
          <div className="card">
            <Selectable onWhy={(words) => onWhy(words, call.call)}>
              <LongText text={reply} />
            </Selectable>
            <ToolRequests requests={toolRequests} />
          </div>
        </section>
      )}
      <Slots run={run} call={call} edit={edit} onEdit={onEdit} />
    </div>
  );
}

function ToolCall({ span: { name, args, output, failure, isOpen, start, end } }: { readonly span: Span }) {
  const absent = <p className="muted">{isOpen ? 'The call had not ended.' : 'The recording does not hold this.'}</p>;
  return (
    <section className="stack" aria-label={`Tool call ${name}`}>
      <header className="row kind-tool">
        <span className="tile">
          <Icon name="tool" />
        </span>
        <div className="grow">
          <h2>{name}</h2>
          <p className="muted small">Tool call{!isOpen && ` · ${duration(end - start)}`}</p>
        </div>
        {failure !== undefined && <span className="badge bad">Failed</span>}
      </header>
      <h3 className="eyebrow">Arguments</h3>
      <div className="card">{args === undefined ? absent : <JsonTree value={args} depth={2} />}</div>
      <h3 className="eyebrow">Result</h3>
      <div className="card">{output === undefined ? absent : <JsonTree value={output} depth={2} />}</div>
    </section>
  );
}
