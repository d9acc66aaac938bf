// How often `backtrack` finds planted culprits, and at what cost, beside leave-one-out with 3 samples.

import { parseArgs } from 'node:util';
import { byBacktracking, byLeavingOneOut, CASES, simulate } from './backtrack/simulation.js';

const { values } = parseArgs({ options: { trials: { type: 'string', default: '1000' } } });
if (!/^[1-9]\d*$/.test(values.trials)) {
  console.error('Usage: node bench/backtrack.js [--trials N]');
  process.exit(2);
}
const trials = Number(values.trials);

const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
const cells = ({ exact, falselyConfirmed, meanCalls }) => [
  percent(exact),
  percent(falselyConfirmed),
  meanCalls.toFixed(1),
];
const printRow = (row) => console.log(`| ${row.join(' | ')} |`);

console.log(`${trials} seeded trials in each row. LOO is leave-one-out with 3 samples.\n`);
const columns = [
  'Model',
  'Culprits',
  'N',
  'Exact',
  'False',
  'Calls',
  'Limit',
  'Met',
  'LOO exact',
  'LOO false',
  'LOO calls',
];
printRow(columns);
printRow(columns.map((_, at) => (at < 2 ? '---' : '--:')));
for (const scenario of CASES) {
  const { model, shape, size, minExact, maxFalse, maxMeanCalls } = scenario;
  const ours = await simulate(scenario, byBacktracking, trials);
  const baseline = await simulate(scenario, byLeavingOneOut, trials);
  const isMet = ours.exact >= minExact && ours.falselyConfirmed <= maxFalse && ours.meanCalls <= maxMeanCalls;
  const limit = Number.isFinite(maxMeanCalls) ? maxMeanCalls : 'none';
  printRow([model, shape, size, ...cells(ours), limit, isMet ? 'yes' : '**no**', ...cells(baseline)]);
  if (!isMet) process.exitCode = 1;
}
