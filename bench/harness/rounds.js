import { median } from './median.js';
import { measureInProcess, startServer } from './processes.js';

/** Measures one workload. Subjects take turns within each round, so that a busy spell falls on all of them. */
export async function runRounds(workload, options) {
  const names = options.subjects.filter((name) => workload.subjects.includes(name));
  const subjects = Object.fromEntries(names.map((name) => [name, { samples: {} }]));
  const rounds = workload.deterministic ? 1 : options.rounds;
  const server = workload.overHttp ? await startServer(workload.settings) : undefined;
  const settings = { ...workload.settings, baseURL: server?.baseURL };

  try {
    for (let round = 0; round < rounds; round++) {
      console.error(`${workload.name}: round ${round + 1} of ${rounds}`);
      for (const name of rotate(names, round)) {
        // Whoever hit a limit once would spend it again in every round.
        if (!subjects[name].stopped) await addSample(subjects[name], name, workload, settings);
      }
    }
  } finally {
    server?.stop();
  }

  for (const subject of Object.values(subjects)) {
    subject.medians = Object.fromEntries(Object.entries(subject.samples).map(([key, values]) => [key, median(values)]));
  }
  return { workload, subjects };
}

async function addSample(subject, name, workload, settings) {
  const { measure, metrics, limitSeconds } = workload;
  const needsEmpty = metrics.some((metric) => metric.aboveEmptyProcess);
  const empty = needsEmpty ? await measureInProcess('./empty.js', {}, limitSeconds) : undefined;
  const { figures, stopped } = await measureInProcess(
    './worker.js',
    { subject: name, measure, settings },
    limitSeconds,
  );

  subject.stopped = stopped;
  if (stopped) console.error(`${workload.name}: ${name}: ${stopped.error ?? stopped.reason}`);
  if (stopped?.error) {
    // A subject that was wrong once has no speed worth reporting.
    subject.samples = {};
    return;
  }
  for (const { key, aboveEmptyProcess } of metrics.filter(({ key }) => key in figures)) {
    (subject.samples[key] ??= []).push(figures[key] - (aboveEmptyProcess ? empty.figures[key] : 0));
  }
}

function rotate(list, by) {
  return list.map((_, index) => list[(index + by) % list.length]);
}
