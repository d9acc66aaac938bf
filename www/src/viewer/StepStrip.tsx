// A slider over the run's steps, coloured by what each did.

import { type CSSProperties, type KeyboardEvent, memo } from 'react';
import type { Run } from '../run/run.js';
import { parentOf, type StageKind } from '../run/steps.js';
import { count } from '../ui/format.js';
import { Icon, KIND_ICONS } from '../ui/Icon.js';

interface Props {
  readonly run: Run;
  readonly cursor: number;
  readonly onChange: (cursor: number) => void;
}

export function StepStrip({ run, cursor, onChange }: Props) {
  const { steps, spans } = run;
  const step = steps[cursor];
  if (step === undefined) return <p className="strip muted">This recording has no steps: its recorder saw no run.</p>;

  const moveTo = (at: number): void => onChange(Math.max(0, Math.min(steps.length - 1, at)));
  const jumpToCall = (event: KeyboardEvent): void => {
    const arrows = event.shiftKey ? { ArrowLeft: -1, ArrowRight: 1 } : {};
    const direction = ({ PageUp: -1, PageDown: 1, ...arrows } as Partial<Record<string, number>>)[event.key];
    if (direction === undefined) return;
    event.preventDefault();
    const distances = spans.map((span) => (span.step - cursor) * direction).filter((distance) => distance > 0);
    if (distances.length > 0) moveTo(cursor + direction * distances.reduce((a, b) => Math.min(a, b)));
  };
  const position = `Step ${count(cursor + 1)} of ${count(steps.length)}`;
  const inside = parentOf(step.path).replaceAll('sf-', '').replaceAll('/', ' › ');

  return (
    <div className="strip">
      <div className="row">
        <button className="button square" aria-label="Previous step" onClick={() => moveTo(cursor - 1)}>
          <Icon name="left" />
        </button>
        <button className="button square" aria-label="Next step" onClick={() => moveTo(cursor + 1)}>
          <Icon name="right" />
        </button>
      </div>
      <div className="strip-track" style={{ '--steps': steps.length } as CSSProperties}>
        <Ticks run={run} />
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={`${position}: ${step.name}`}
          title="← and → move by a step. With Shift, they move to a model or tool call."
          min={0}
          max={steps.length - 1}
          value={cursor}
          onChange={({ target }) => onChange(target.valueAsNumber)}
          onKeyDown={jumpToCall}
        />
      </div>
      <div className={`strip-label kind-${step.kind}`}>
        <strong className="row">
          <Icon name={KIND_ICONS[step.kind]} />
          <span className="clip">{inside ? `${inside} › ${step.name}` : step.name}</span>
        </strong>
        <span className="muted small">{position}</span>
      </div>
    </div>
  );
}

const MOST_TICKS = 120;
const BY_IMPORTANCE: readonly StageKind[] = ['model', 'tool', 'runner', 'context', 'flow'];

/** In a long run a tick stands for many steps, and its height for the tokens that their model calls were sent. */
const Ticks = memo(function Ticks({ run: { steps, calls } }: { readonly run: Run }) {
  const length = Math.min(steps.length, MOST_TICKS);
  const ticks = Array.from({ length }, () => ({ kinds: new Set<StageKind>(), tokens: 0 }));
  const tickOf = (step: number) => ticks[Math.floor((step * length) / steps.length)];
  steps.forEach(({ kind }, at) => tickOf(at)?.kinds.add(kind));
  for (const { step, usage } of calls) {
    const tick = tickOf(step);
    tick?.kinds.add('model');
    if (tick) tick.tokens = Math.max(tick.tokens, usage?.input ?? 0);
  }
  const most = Math.max(1, ...ticks.map(({ tokens }) => tokens));
  return (
    <div className="ticks">
      {ticks.map(({ kinds, tokens }, at) => (
        <span
          key={at}
          className={`kind-${BY_IMPORTANCE.find((kind) => kinds.has(kind))}`}
          style={tokens > 0 ? { height: `${40 + (60 * tokens) / most}%` } : undefined}
        />
      ))}
    </div>
  );
});
