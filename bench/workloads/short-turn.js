import { cpuTime } from '../harness/cpu-time.js';

// Spans of time rather than counts, because the subjects' speeds are a thousandfold apart.
const WARM_UP_MS = 2000;
const MEASURED_MS = 750;
const TURNS_PER_CLOCK_READING = 20;

export async function* measure(prepare) {
  const { runChecked } = await prepare();
  await repeatFor(WARM_UP_MS, runChecked);

  let turns;
  const total = await cpuTime(async () => (turns = await repeatFor(MEASURED_MS, runChecked)));
  yield { perTurn: total / turns };
}

async function repeatFor(ms, turn) {
  const end = performance.now() + ms;
  let turns = 0;
  while (performance.now() < end) {
    for (let index = 0; index < TURNS_PER_CLOCK_READING; index++) await turn();
    turns += TURNS_PER_CLOCK_READING;
    // As in a server, timers and finalizers get their turn; without it, what they would free piles up.
    await new Promise(setImmediate);
  }
  return turns;
}
