import { boundariesOf, chartPathOf, localIdOf, logsOf, throughJson } from './recording-parts.ts';

/**
 * One way to fail each check, for any agent recording with a tool call.
 * `check` is the check's name, and `apply(recording)` returns a damaged copy.
 */
export const corruptions = Object.entries({
  bundlesAreWellFormed: dropTrace,
  logsFoldToFinalState: loseToolCallBundles,
  mountsCanBeDrilledInto: dropSubflowResult,
  chartHoldsEveryLoggedStage: renameStageInsideSubflow,
  boundariesEncloseEveryCommit: zeroCommitIndices,
  treeAgreesWithLog: cutTreeAtModelCall,
  lastModelCallTracesToItsContext: dropStageReads,
  shellRenders: addNullRecorderRow,
  lensDrawsEveryRootStage: cutChartAfterFirstStage,
  lensTotalsTheEvents: dropModelCallEnd,
}).map(([check, damage]) => ({
  name: damage.name,
  check,
  apply(recording) {
    const copy = throughJson(recording);
    damage(copy);
    return copy;
  },
}));

function dropTrace({ snapshot }) {
  delete snapshot.commitLog[0].trace;
}

function loseToolCallBundles({ snapshot }) {
  snapshot.commitLog = snapshot.commitLog.filter((bundle) => localIdOf(bundle.runtimeStageId) !== 'tool-calls');
}

function dropSubflowResult({ snapshot }) {
  const mount = Object.keys(snapshot.subflowResults).find((key) => key !== chartPathOf(key));
  delete snapshot.subflowResults[mount];
}

function renameStageInsideSubflow({ structure }) {
  nodesOf(structure).find((node) => node.subflowStructure).subflowStructure.id = 'renamed';
}

function zeroCommitIndices({ snapshot }) {
  for (const entry of boundariesOf(snapshot)) Object.assign(entry, { commitIdxBefore: 0, commitIdxAfter: 0 });
}

function cutTreeAtModelCall({ snapshot }) {
  delete nodesOf(snapshot.executionTree).find((node) => node.id === 'call-llm').next;
}

function dropStageReads({ snapshot }) {
  for (const node of logsOf(snapshot).flatMap((log) => nodesOf(log.executionTree))) delete node.stageReads;
}

function addNullRecorderRow({ snapshot }) {
  snapshot.recorders.push(null);
}

function cutChartAfterFirstStage({ structure }) {
  delete structure.next;
}

function dropModelCallEnd({ events }) {
  const end = events.findIndex((event) => event.type === 'agentfootprint.stream.llm_end');
  events.splice(end, 1);
}

/** Charts and execution trees both link their nodes through `children` and `next`. */
function nodesOf(root) {
  const nodes = [root];
  for (const node of nodes) nodes.push(...(node.children ?? []), ...(node.next ? [node.next] : []));
  return nodes;
}
