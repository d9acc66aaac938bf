import { cpuTimes } from '../harness/cpu-time.js';
import { median } from '../harness/median.js';

// Node's own HTTP client needs about five runs to settle, and would drown a fast subject's figure until then.
const WARM_UP_RUNS = 5;
const MEASURED_RUNS = 5;

export async function* measure(prepare) {
  const { scenario, runChecked } = await prepare();
  const times = await cpuTimes(WARM_UP_RUNS + MEASURED_RUNS, runChecked);
  yield { perToken: median(times.slice(WARM_UP_RUNS)) / scenario.settings.answerTokens };
}
