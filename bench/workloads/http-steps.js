import { cpuTimes } from '../harness/cpu-time.js';
import { median } from '../harness/median.js';

const WARM_UP_RUNS = 5;
const MEASURED_RUNS = 5;

export async function* measure(prepare) {
  const { runChecked } = await prepare();
  const times = await cpuTimes(WARM_UP_RUNS + MEASURED_RUNS, runChecked);
  yield { perRun: median(times.slice(WARM_UP_RUNS)) };
}
