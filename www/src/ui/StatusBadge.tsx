import type { Status } from '../run/run.js';

const LOOKS: Readonly<Record<Status, readonly [label: string, tone: string]>> = {
  answered: ['Answered', 'good'],
  failed: ['Failed', 'bad'],
  stopped: ['Stopped', 'warn'],
  paused: ['Paused', 'warn'],
  unfinished: ['Unfinished', 'warn'],
};

export const StatusBadge = ({ status }: { readonly status: Status }) => (
  <span className={`badge ${LOOKS[status][1]}`}>{LOOKS[status][0]}</span>
);

export const ScriptedBadge = () => (
  <span className="badge" title="A rule-based stand-in answered, not a language model. Its prices are made up.">
    Scripted
  </span>
);
