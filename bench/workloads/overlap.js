// Enough to load what is loaded lazily, and too few to set the peak of memory.
const WARM_UP_RUNS = 100;

export async function* measure(prepare) {
  const { scenario, agent } = await prepare();
  const runAtOnce = (length) => Promise.all(Array.from({ length }, () => agent.run(scenario.message)));
  scenario.check(await runAtOnce(WARM_UP_RUNS));

  const start = performance.now();
  scenario.check(await runAtOnce(scenario.settings.overlappingRuns));
  // Resident memory, unlike the heap's size, includes WebAssembly's.
  yield { wall: performance.now() - start, peakMemory: process.resourceUsage().maxRSS * 1024 };
}
