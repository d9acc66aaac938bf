import { writeFileSync } from 'node:fs';
import { describeEnvironment } from './harness/environment.js';
import { readOptions } from './harness/options.js';
import { renderReport } from './harness/report.js';
import { runRounds } from './harness/rounds.js';
import { compareAll } from './harness/targets.js';

const options = readOptions(process.argv.slice(2));
const environment = describeEnvironment();

const results = [];
for (const workload of options.workloads) results.push(await runRounds(workload, options));

const report = { environment, rounds: options.rounds, results, comparisons: compareAll(results) };
console.log(renderReport(report));
if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);

// Times depend on the machine, so a missed target is only reported. A wrong answer is a defect anywhere.
const failed = results.some(({ subjects }) => Object.values(subjects).some(({ stopped }) => stopped?.error));
process.exitCode = failed ? 1 : 0;
