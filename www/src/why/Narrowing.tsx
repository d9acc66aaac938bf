// A search in progress: what it has spent, and which pieces are still in question.

import type { BacktrackProgress } from 'agentfootprint-wasm/slim';
import type { Prices } from '../playground/setup.js';
import type { Run } from '../run/run.js';
import type { ModelSpan } from '../run/spans.js';
import { useCallContext } from '../run/use-context.js';
import { count, dollars, plural } from '../ui/format.js';
import type { Inquiry } from './inquiry.js';

const PHASES: Readonly<Record<BacktrackProgress['phase'], string>> = {
  search: 'Looking for the piece',
  missing: 'Trying what was left out',
  narrow: 'Narrowing down to the sentence',
  follow: 'Following it to an earlier call',
};
const MOST_LISTED = 40;

export function Spending({ calls, usage, prices }: Pick<BacktrackProgress, 'calls' | 'usage'> & { prices?: Prices }) {
  const usd = prices && (usage.input * prices.input + usage.output * prices.output) / 1e6;
  return (
    <p className="muted small">
      {plural(calls, 'model call')} · {count(usage.input)} tokens in, {count(usage.output)} out
      {usd !== undefined && ` · ${dollars(usd)}`}
    </p>
  );
}

interface Props {
  readonly run: Run;
  readonly call: ModelSpan;
  readonly inquiry: Inquiry;
}

export function Narrowing({ run, call, inquiry: { progress, prices } }: Props) {
  const answer = useCallContext(run, run.calls.find((other) => other.call === progress?.call) ?? call);
  const context = answer && 'context' in answer ? answer.context : undefined;
  const pieces = (progress?.phase === 'missing' ? context?.leftOut : context?.pieces) ?? [];
  const suspects = new Set(
    progress?.suspects.map((id) => (progress.phase === 'narrow' ? id.replace(/#\d+$/, '') : id)),
  );
  const isSuspect = ({ id }: { id: string }): boolean => suspects.size === 0 || suspects.has(id);
  const listed = (pieces.length > MOST_LISTED ? pieces.filter(isSuspect) : pieces).slice(0, MOST_LISTED);
  return (
    <section className="stack" aria-label="Search">
      <div className="row">
        <span className="spinner" />
        <h2 className="grow" aria-live="polite">
          {PHASES[progress?.phase ?? 'search']}
        </h2>
        {progress && progress.suspects.length > 0 && (
          <span className="badge warn">{count(progress.suspects.length)} in question</span>
        )}
      </div>
      <progress aria-label="Budget of model calls" value={progress?.calls ?? 0} max={progress?.maxCalls ?? 1} />
      <div className="row">
        <div className="grow">
          <Spending calls={progress?.calls ?? 0} usage={progress?.usage ?? { input: 0, output: 0 }} prices={prices} />
        </div>
        {progress && <span className="muted small">Budget: {plural(progress.maxCalls, 'call')}</span>}
      </div>
      <ul className="suspects">
        {listed.map((piece) => (
          <li key={piece.id} className="row" data-suspect={isSuspect(piece)}>
            <span className="mono fixed">{piece.id}</span>
            <span className="clip muted small">
              {piece.text.slice(0, 200) || piece.toolRequests?.map(({ name }) => `Asks for ${name}`).join(', ')}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
