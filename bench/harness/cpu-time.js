/** Milliseconds of CPU that `work` costs. Every thread counts, so compiling and collecting garbage are not free. */
export async function cpuTime(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export async function cpuTimes(count, work) {
  const times = [];
  while (times.length < count) times.push(await cpuTime(work));
  return times;
}
