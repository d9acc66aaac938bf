// Sets up, builds, and runs every suite, or those named: `npm test -- native packaging`.
// Each `--failed=<step>` adds an earlier step's failure to the totals.

import { parseArgs } from 'node:util';
import { buildTrapPackage } from './lib/build.js';
import { setUpAndBuild } from './lib/ready.js';
import { SUITES } from './lib/suites.js';

const FAILURE = { passed: 0, failed: 1, skipped: 0 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { failed: { type: 'string', multiple: true, default: [] } },
});

/** A suite that crashed or found no test counts as a failure. */
async function countsOf(name) {
  console.log(`\n== ${name}`);
  try {
    if (!Object.hasOwn(SUITES, name)) throw new Error(`The suites are ${Object.keys(SUITES).join(', ')}.`);
    const { ok, passed, failed, skipped } = await SUITES[name]();
    return { passed, failed: Math.max(failed, ok && passed > 0 ? 0 : 1), skipped };
  } catch (error) {
    console.error(error.message);
    return FAILURE;
  }
}

const results = values.failed.map((name) => ({ name, ...FAILURE }));
try {
  await setUpAndBuild();
  await buildTrapPackage();
  for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
    results.push({ name, ...(await countsOf(name)) });
  }
} catch (error) {
  console.error(error.message);
  results.push({ name: 'build', ...FAILURE });
}

console.log();
for (const { name, passed, failed } of results) {
  console.log(`${failed > 0 ? 'FAIL' : 'ok  '} ${name} (${passed} of ${passed + failed})`);
}
const total = (count) => results.reduce((sum, result) => sum + result[count], 0);
const skipped = total('skipped') > 0 ? `, ${total('skipped')} skipped` : '';
console.log(`${total('passed')} passed, ${total('failed')} failed${skipped}`);
process.exitCode = total('failed') > 0 ? 1 : 0;
