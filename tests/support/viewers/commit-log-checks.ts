import { isCommitBundle, pathSegments, stateAt, timeTravel, walkSubflowSpec } from 'footprintjs/trace';
import { expect } from 'vitest';
import { chartPathOf, executionIdsOf, logsOf, missingFrom, throughJson } from './recording-parts.ts';

const LONG_LOG_BUNDLES = 500;

export function bundlesAreWellFormed({ snapshot }) {
  expect(snapshot.commitLog.length, 'bundles in the root log').toBeGreaterThan(0);
  for (const { label, commitLog } of logsOf(snapshot)) {
    const malformed = commitLog.filter((bundle) => !isCommitBundle(bundle));
    expect(malformed, `malformed bundles in ${label}`).toEqual([]);
  }
}

export function logsFoldToFinalState({ snapshot }) {
  for (const log of logsOf(snapshot)) {
    const state = {};
    for (const part of log.commitLog.length > LONG_LOG_BUNDLES ? splitByStateKey(log) : [log]) {
      const folded = stateAt(part, Infinity);
      expect(folded.basis, `basis of ${log.label}`).toBe('initial+log');
      expect(folded.skipped, `bundles skipped in ${log.label}`).toBeUndefined();
      Object.assign(state, folded.state);
    }
    expect(throughJson(state), `folded state of ${log.label}`).toEqual(log.sharedState);
  }
}

// `stateAt` clones the whole state for every bundle, which is too slow for a long run.
// Top-level keys never affect one another, so folding each alone gives the same state.
function splitByStateKey({ initialState, commitLog }) {
  const keyOf = (write) => pathSegments(write.path)[0];
  const written = commitLog.flatMap((bundle) => bundle.trace.map(keyOf));
  return [...new Set([...Object.keys(initialState ?? {}), ...written])].map((key) => ({
    initialState: initialState && { [key]: initialState[key] },
    commitLog: commitLog
      .map((bundle) => ({ ...bundle, trace: bundle.trace.filter((write) => keyOf(write) === key) }))
      .filter((bundle) => bundle.trace.length > 0),
  }));
}

export function mountsCanBeDrilledInto({ snapshot }) {
  const drilled = new Set();
  const cursors = [timeTravel(snapshot)];
  for (const cursor of cursors) {
    for (const { runtimeStageId } of cursor.stops.filter((stop) => stop.kind === 'mount')) {
      expect(drilled.has(runtimeStageId), `${runtimeStageId} is mounted twice`).toBe(false);
      drilled.add(runtimeStageId);
      const inner = cursor.drill(runtimeStageId);
      expect(inner, `drilling into ${runtimeStageId}`).toBeDefined();
      cursors.push(inner);
    }
  }
  // Otherwise a tree that marks no mounts would pass.
  const executed = Object.keys(snapshot.subflowResults ?? {}).filter((key) => key !== chartPathOf(key));
  expect(missingFrom(drilled, executed), 'subflow results that no mount leads to').toEqual([]);
}

export function chartHoldsEveryLoggedStage({ snapshot, structure }) {
  const charted = [...walkSubflowSpec(structure, '')]
    .filter((item) => item.kind === 'stage')
    .map((item) => `${item.subflowPath}/${item.stageId}`.slice(1));
  const logged = logsOf(snapshot).flatMap((log) => executionIdsOf(log.commitLog).map(chartPathOf));
  expect(missingFrom(charted, logged), 'logged stages that are not in the chart').toEqual([]);
}
