export async function* measure(prepare) {
  const { runChecked } = await prepare();
  await runChecked();
  // This clock starts with the process, so it covers the imports too.
  yield { sinceStart: performance.now() };
}
