// Checks a recording with viewers that this project did not write: footprintjs, explainable-ui and lens.
import { boundariesEncloseEveryCommit } from './boundary-check.ts';
import { lastModelCallTracesToItsContext } from './causal-check.ts';
import {
  bundlesAreWellFormed,
  chartHoldsEveryLoggedStage,
  logsFoldToFinalState,
  mountsCanBeDrilledInto,
} from './commit-log-checks.ts';
import { shellRenders, treeAgreesWithLog } from './explainable-ui-checks.ts';
import { lensDrawsEveryRootStage, lensTotalsTheEvents } from './lens-checks.ts';
import { throughJson } from './recording-parts.ts';

export { corruptions } from './corruptions.ts';

/**
 * Each `run(recording, expected)` takes parsed JSON and throws if the viewer would misread it.
 * `expected` is `{ modelCalls, toolCalls, inputTokens?, outputTokens? }`.
 */
export const viewerChecks = [
  bundlesAreWellFormed,
  logsFoldToFinalState,
  mountsCanBeDrilledInto,
  chartHoldsEveryLoggedStage,
  boundariesEncloseEveryCommit,
  treeAgreesWithLog,
  lastModelCallTracesToItsContext,
  shellRenders,
  lensDrawsEveryRootStage,
  lensTotalsTheEvents,
].map((run) => ({ name: run.name, run }));

export function expectViewersAccept(recording, expected) {
  const saved = throughJson(recording);
  for (const check of viewerChecks) check.run(saved, expected);
}
