// The run's model calls, tool calls and nested runners against time.

import type { Run } from '../run/run.js';
import type { Span } from '../run/spans.js';
import { dollars, duration, short } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { VirtualList } from '../ui/VirtualList.js';

interface Props {
  readonly run: Run;
  readonly cursor: number;
  readonly onStep: (step: number) => void;
}

export function titleOf({ call, name, output }: Span): string {
  if (call !== undefined) return `Call ${call}`;
  return typeof output === 'string' && output.startsWith('declined by human') ? `${name}, declined` : name;
}

function latestBegun(spans: readonly Span[], cursor: number): number {
  let [latest, itsStep] = [0, -1];
  spans.forEach(({ step }, at) => {
    if (step <= cursor && step > itsStep) [latest, itsStep] = [at, step];
  });
  return latest;
}

export function Timeline({ run: { spans, start, totals }, cursor, onStep }: Props) {
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, totals.ms)}%`;
  const row = (at: number) => {
    const span = spans[at] as Span;
    const { kind, step, depth, usage, usd, failure } = span;
    return (
      <button
        className={`span kind-${kind}`}
        aria-current={step === cursor}
        data-failed={failure !== undefined}
        onClick={() => onStep(step)}
      >
        <span className="row" style={{ paddingLeft: 12 * Math.min(depth, 5) }}>
          <Icon name={failure === undefined ? kind : 'alert'} />
          <span className="clip">
            {titleOf(span)} {kind === 'model' && <span className="muted">{span.name}</span>}
          </span>
        </span>
        <span className="span-track">
          <span style={{ left: share(span.start - start), width: share(span.end - span.start) }} />
        </span>
        <span>{span.isOpen ? (failure === undefined ? 'no end' : 'failed') : duration(span.end - span.start)}</span>
        <span>{usage && short(usage.input + usage.output)}</span>
        <span>{usd !== undefined && dollars(usd)}</span>
      </button>
    );
  };
  return (
    <section className="timeline" aria-label="Timeline" data-priced={totals.usd !== undefined}>
      <div className="pane-head span">
        <h2>Timeline</h2>
        <span />
        <span>Time</span>
        <span>Tokens</span>
        <span>Cost</span>
      </div>
      {spans.length === 0 ? (
        <p className="muted padded">This recording has no model calls or tool calls.</p>
      ) : (
        <VirtualList label="Calls" length={spans.length} current={latestBegun(spans, cursor)} row={row} />
      )}
    </section>
  );
}
