/** What a viewer gets from a saved file: no `undefined`, and no object shared between two places. */
export const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** The root log, then every subflow's log, all under the root's field names. */
export function logsOf(snapshot) {
  const subflowLogs = Object.entries(snapshot.subflowResults ?? {}).map(([label, { treeContext }]) => ({
    label,
    initialState: treeContext.initialState,
    commitLog: treeContext.history,
    sharedState: treeContext.globalContext,
    executionTree: treeContext.stageContexts,
  }));
  return [{ ...snapshot, label: 'root' }, ...subflowLogs];
}

/** Distinct execution ids, in commit order. A subflow's input bundle has none. */
export const executionIdsOf = (commitLog) => [
  ...new Set(commitLog.map((bundle) => bundle.runtimeStageId).filter((id) => id !== '')),
];

/** `step-a/call-llm#19` gives `step-a/call-llm`. */
export const chartPathOf = (runtimeStageId) => runtimeStageId.replace(/#\d+$/, '');

/** `step-a/call-llm#19` gives `call-llm`. */
export const localIdOf = (runtimeStageId) => chartPathOf(runtimeStageId).split('/').at(-1);

export const boundariesOf = (snapshot) => snapshot.recorders?.find((row) => row.name === 'BoundaryEvents')?.data;

/** Listing only the differences keeps a failure readable on a long run. */
export function missingFrom(found, wanted) {
  const present = new Set(found);
  return [...new Set(wanted)].filter((item) => !present.has(item));
}
