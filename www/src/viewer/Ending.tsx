// A run's answer, or why it has none.

import type { Run } from '../run/run.js';
import { Note } from '../ui/Empty.js';
import { LongText, rangesOf } from '../ui/Text.js';
import { Selectable } from '../why/Selectable.js';

interface Props {
  readonly run: Run;
  /** The words that are being asked about. */
  readonly words?: string;
  readonly onWhy: (words: string) => void;
}

export function Ending({ run: { status, ending, journal }, words = '', onWhy }: Props) {
  if (status !== 'answered') {
    return (
      <Note isAlert={status === 'failed'}>
        <LongText text={ending} />
      </Note>
    );
  }
  return (
    <section className="answer" aria-label="Answer">
      <div className="row">
        <h2 className="eyebrow grow">Answer</h2>
        {journal && ending !== '' && <span className="muted small">Select any wrong words to ask why</span>}
      </div>
      {ending === '' && <p className="muted">The answer is empty.</p>}
      <Selectable onWhy={onWhy}>
        <LongText text={ending} ranges={rangesOf(ending, words)} limit={420} />
      </Selectable>
    </section>
  );
}
