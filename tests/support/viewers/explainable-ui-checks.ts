import { ExplainableShell, toVisualizationSnapshots } from 'footprint-explainable-ui';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect } from 'vitest';
import { executionIdsOf, logsOf, missingFrom, throughJson } from './recording-parts.ts';

// A `continued` node carries state into the next segment of a long tree. It is not a stage.
const stepsOf = (log) =>
  toVisualizationSnapshots(log).filter((step) => step.runtimeStageId || step.stageLabel !== 'continued');

export function treeAgreesWithLog({ snapshot }) {
  for (const log of logsOf(snapshot)) {
    const shown = stepsOf(log).map((step) => step.runtimeStageId);
    const logged = executionIdsOf(log.commitLog);
    expect(missingFrom(shown, logged), `stages of ${log.label} missing from its tree`).toEqual([]);
    expect(missingFrom(logged, shown), `stages of ${log.label} missing from its log`).toEqual([]);
    expect(shown.length, `nodes in the tree of ${log.label}`).toBe(logged.length);
  }
  // The root only: this viewer never applies a subflow's input bundle.
  expect(throughJson(stepsOf(snapshot).at(-1).memory), 'memory at the last step').toEqual(snapshot.sharedState);
}

export function shellRenders({ snapshot }) {
  const render = () => renderToStaticMarkup(createElement(ExplainableShell, { runtimeSnapshot: snapshot }));
  expect(render, 'rendering ExplainableShell').not.toThrow();
}
