import { causalChain, flattenCausalDAG, keysReadFromExecutionTree } from 'footprintjs/trace';
import { expect } from 'vitest';
import { localIdOf, logsOf, missingFrom } from './recording-parts.ts';

// `context` fans out to the slots, and a recording may commit their results under its id.
const REQUEST_SHAPERS = ['context', 'sf-system-prompt', 'sf-messages', 'sf-tools', 'tool-calls'];

export function lastModelCallTracesToItsContext({ snapshot }) {
  for (const { commitLog, executionTree } of logsOf(snapshot)) {
    const position = commitLog.findLastIndex((bundle) => localIdOf(bundle.runtimeStageId) === 'call-llm');
    if (position === -1) continue;

    const call = commitLog[position].runtimeStageId;
    const reads = keysReadFromExecutionTree(executionTree);
    expect(reads.lookup(call), `keys read by ${call}`).not.toEqual([]);

    const chain = causalChain(commitLog, call, (id) => reads.lookup(id));
    const reached = flattenCausalDAG(chain).map((node) => localIdOf(node.runtimeStageId));
    // A stage that wrote nothing, such as an empty slot, has no edge to follow.
    const shapers = commitLog
      .slice(0, position)
      .filter((bundle) => bundle.trace.length > 0)
      .map((bundle) => localIdOf(bundle.runtimeStageId))
      .filter((id) => REQUEST_SHAPERS.includes(id));
    expect(missingFrom(reached, shapers), `stages that ${call} does not trace back to`).toEqual([]);
  }
}
