// One measurement of one subject. It loads only what it needs, because start-up time and memory are measured too.

const { subject, measure, settings } = JSON.parse(process.argv[2]);
const { createScenario } = await import(settings.shape ? '../scenario/graph.js' : '../scenario/scenario.js');
const { createAgent, createGraph } = await import(`../subjects/${subject}.js`);
const workload = await import(`../workloads/${measure}.js`);

async function prepare(overrides) {
  const scenario = createScenario({ ...settings, ...overrides });
  const agent = await (settings.shape ? createGraph : createAgent)(scenario);
  const runChecked = async () => scenario.check([await agent.run(scenario.message)]);
  return { scenario, agent, runChecked };
}

// Figures go out as they come, so that the early ones survive a time limit.
for await (const figures of workload.measure(prepare, subject)) {
  await new Promise((resolve) => process.send(figures, resolve));
}

// Idle keep-alive sockets would hold the process open.
process.exit(0);
