export async function* measure(prepare) {
  const packed = {};
  for (const steps of [50, 100, 200, 400]) {
    const { scenario, agent } = await prepare({ steps });
    const { answer, packedBytes, jsonBytes } = await agent.record(scenario.message);
    scenario.check([answer]);

    if (steps === 100) yield { json100: jsonBytes() };
    if (packedBytes === undefined) continue;
    packed[steps] = packedBytes;
    yield { [`packed${steps}`]: packedBytes };
  }

  // Differences, so that the fixed part (prompt, tools, structure) cannot hide a curve.
  const bytesPerStep = (from, to) => (packed[to] - packed[from]) / (to - from);
  if (packed[400]) yield { growth: bytesPerStep(200, 400) / bytesPerStep(50, 100) };
}
