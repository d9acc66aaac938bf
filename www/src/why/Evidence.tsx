// Each claim of a search, with the model's answers that it rests on.

import type { BacktrackResult, Evidence as Claim, Probe } from 'agentfootprint-wasm/slim';
import { plural } from '../ui/format.js';
import { LongText } from '../ui/Text.js';

const TONES: Partial<Record<Probe['outcome'], string>> = { wrong: 'bad', right: 'good' };
const OUTCOMES: Partial<Record<Probe['outcome'], string>> = { wrong: 'says it', right: 'does not' };

const named = (ids: readonly string[], phase: Probe['phase']): string =>
  ids.map((id) => (phase === 'narrow' ? id.replace(/(.*)#(\d+)$/, 'sentence $2 of $1') : id)).join(', ');

function wordingOf({ phase, claim, pieces }: Claim): string {
  if (pieces.length === 0) return 'With the question alone';
  if (phase === 'missing') return `${claim === 'suffices' ? 'With' : 'Without'} ${named(pieces, phase)} put back`;
  return claim === 'suffices' ? `With only ${named(pieces, phase)}` : `Without ${named(pieces, phase)}`;
}

const Answer = ({ probe: { outcome, text }, caption }: { readonly probe: Probe; readonly caption?: string }) => (
  <div className="probe">
    <span className={`badge ${TONES[outcome] ?? 'warn'}`}>{OUTCOMES[outcome] ?? outcome}</span>
    <div>
      {caption && <p className="small">{caption}</p>}
      <div className="muted small">
        <LongText text={text} limit={200} />
      </div>
    </div>
  </div>
);

export function Evidence({
  result: { evidence, probes, residual, noise, call },
}: {
  readonly result: BacktrackResult;
}) {
  if (probes.length === 0) return null;
  const claims = evidence.flatMap((claim, at) => {
    const answers = claim.probes.flatMap((position) => probes[position] ?? []);
    const agreeing = answers.filter(({ outcome }) => outcome === answers.at(-1)?.outcome);
    const where = claim.call === call ? '' : `, in call ${claim.call}`;
    const tally = answers.length > 1 ? ` (${agreeing.length} of ${answers.length} times)` : '';
    return agreeing
      .slice(-1)
      .map((probe) => <Answer key={at} probe={probe} caption={wordingOf(claim) + where + tally} />);
  });
  // When nothing was shown, the last probe may say why.
  const failed = probes.findLast(({ outcome }) => outcome === 'error');
  return (
    <section className="stack" aria-label="Evidence">
      <h3 className="eyebrow">Evidence</h3>
      {claims}
      {failed && <Answer probe={failed} caption="The provider failed" />}
      {residual && noise > 0 && (
        <p className="muted small">
          Without the cause, {residual.wrong} of {plural(residual.probes, 'answer')} stayed wrong: a rate of at most{' '}
          {Math.round(residual.atMost * 100)}%, with 95% confidence.
        </p>
      )}
      <details className="stack">
        <summary className="small">All {plural(probes.length, 'probe')}</summary>
        <div className="stack">
          {probes.map((probe, at) => (
            <Answer
              key={at}
              probe={probe}
              caption={
                probe.with.length > 6
                  ? `With ${plural(probe.with.length, 'piece')}`
                  : `With ${named(probe.with, probe.phase) || 'none of them'}`
              }
            />
          ))}
        </div>
      </details>
    </section>
  );
}
