import { cpuTime } from '../harness/cpu-time.js';
import { OURS } from '../subjects/names.js';

const WARM_UP_MS = 1500;
const MEASURED_MS = 750;
const SMALL_FRACTION = 1 / 5;

export async function* measure(prepare, subject) {
  const full = await prepare();
  const perRun = await warmCost(full);
  yield { perRun };

  if (!OURS.includes(subject)) return;
  const small = await prepare({ size: full.scenario.settings.size * SMALL_FRACTION });
  yield { growth: (perRun * SMALL_FRACTION) / (await warmCost(small)) };
}

async function warmCost({ runChecked }) {
  await repeatFor(WARM_UP_MS, runChecked);
  let runs;
  const total = await cpuTime(async () => (runs = await repeatFor(MEASURED_MS, runChecked)));
  return total / runs;
}

async function repeatFor(ms, run) {
  const end = performance.now() + ms;
  let runs = 0;
  for (; performance.now() < end; runs++) {
    await run();
    // Finalizers need a turn of the event loop.
    await new Promise(setImmediate);
  }
  return runs;
}
