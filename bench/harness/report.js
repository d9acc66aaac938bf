import { SUBJECTS } from '../subjects/names.js';

const NOTHING = '-';
const digits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

// Figures travel in milliseconds and bytes.
const SCALE = { µs: 1000, ms: 1, MB: 1e-6, x: 1 };

export function renderReport({ environment, rounds, results, comparisons }) {
  const { node, platform, cpu, cores, peers } = environment;
  const versions = Object.entries(peers).map(([name, version]) => `\`${name}\` ${version}`);
  const sections = [
    `Node ${node} on ${platform}, ${cpu}, ${cores} cores. Rounds: ${rounds}. Figures are medians; lower is better.`,
    `Peers: ${versions.join(', ')}.`,
    figuresTable(results),
    comparisons.length > 0 && targetsTable(comparisons),
    limitNotes(results),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function figuresTable(results) {
  const names = SUBJECTS.filter((name) => results.some(({ subjects }) => name in subjects));
  const rows = results.flatMap(({ workload, subjects }) =>
    workload.metrics.map(({ key, label, unit }) => {
      const cell = (name) => format(subjects[name]?.medians[key], unit) ?? subjects[name]?.stopped?.reason ?? NOTHING;
      return [workload.name, label, ...names.map(cell)];
    }),
  );
  return table(['Workload', 'Measure', ...names], rows);
}

function targetsTable(comparisons) {
  const rows = comparisons.map(({ workload, metric, unit, subject, kind, against, value, target, met }) => {
    const shownUnit = kind === 'atMost' ? unit : 'x';
    const relation = { timesPeer: ` better than ${against}`, timesFloor: ' the floor', atMost: '' }[kind];
    const bound = kind === 'timesPeer' ? 'at least' : 'at most';
    return [
      workload,
      metric,
      subject,
      value === undefined ? NOTHING : format(value, shownUnit) + relation,
      target === undefined ? NOTHING : `${bound} ${format(target, shownUnit)}`,
      met === undefined ? NOTHING : met ? 'met' : 'missed',
    ];
  });
  return table(['Workload', 'Measure', 'Subject', 'Reached', 'Target', 'Result'], rows);
}

function limitNotes(results) {
  const notes = results.flatMap(({ workload, subjects }) =>
    Object.entries(subjects)
      .filter(([, { stopped }]) => stopped && !stopped.error)
      .map(([name, { stopped }]) => `- ${workload.name}: ${name}, ${stopped.reason}`),
  );
  if (notes.length === 0) return undefined;
  const heading = 'These processes hit a limit, which covers all of their runs, and were left out of later rounds:';
  return `${heading}\n\n${notes.join('\n')}`;
}

function format(value, unit) {
  if (value === undefined) return undefined;
  return digits.format(value * SCALE[unit]) + (unit === 'x' ? unit : ` ${unit}`);
}

/** Padded, so that it reads in a terminal too. */
function table(header, rows) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
