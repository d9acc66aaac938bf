import { useDeferredValue, useMemo } from 'react';
import { stateAt } from '../run/state.js';
import type { Step } from '../run/steps.js';
import { Empty } from '../ui/Empty.js';
import { plural } from '../ui/format.js';
import { JsonTree } from '../ui/JsonTree.js';

export function StatePanel({ step: wanted }: { readonly step: Step | undefined }) {
  const step = useDeferredValue(wanted);
  const found = useMemo(() => step?.log && stateAt(step.log, step), [step]);
  if (!step?.log || !found) {
    return (
      <Empty icon="context" title="No state for this step">
        <p>The recording has no commit for it. It has no snapshot, or the step had not ended.</p>
      </Empty>
    );
  }
  const { state, written } = found;
  const { subflow } = step.log;
  const writtenFirst = Object.entries(state).sort(([a], [b]) => Number(written.has(b)) - Number(written.has(a)));
  return (
    <div className="panel">
      <header>
        <h2>State after {step.name}</h2>
        <p className="muted small">
          {written.size === 0 ? 'This step changed nothing.' : `This step wrote ${plural(written.size, 'key')}.`}
          {subflow !== undefined && ` These are the keys of the subflow ${subflow}, and not those of the whole run.`}
        </p>
      </header>
      <div className="card">
        <JsonTree value={Object.fromEntries(writtenFirst)} depth={0} written={written} />
      </div>
    </div>
  );
}
