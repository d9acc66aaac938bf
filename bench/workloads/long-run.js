import { cpuTime, cpuTimes } from '../harness/cpu-time.js';
import { median } from '../harness/median.js';

export async function* measure(prepare) {
  const { runChecked } = await prepare();
  yield { first: await cpuTime(runChecked) };

  const secondToTenth = await cpuTimes(9, runChecked);
  yield { warm: median(secondToTenth.slice(-5)) };
}
