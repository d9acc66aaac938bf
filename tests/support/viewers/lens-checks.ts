import { LensRecorder, structureGraphFromSpec } from 'agentfootprint-lens/core';
import { expect } from 'vitest';
import { chartPathOf, executionIdsOf, missingFrom } from './recording-parts.ts';

export function lensDrawsEveryRootStage({ snapshot, structure }) {
  const drawn = structureGraphFromSpec(structure, { decorate: false }).nodes.map((node) => node.id);
  const logged = executionIdsOf(snapshot.commitLog).map(chartPathOf);
  expect(missingFrom(drawn, logged), 'logged stages that lens does not draw').toEqual([]);
}

export function lensTotalsTheEvents(recording, expected) {
  for (const [branch, events] of splitByParallelBranch(recording.events)) {
    const { bracketMismatches } = replayIntoLens({ ...recording, events }).getDiagnostics();
    expect(bracketMismatches, `unbalanced starts and ends in ${branch || 'the run'}`).toBe(0);
  }
  const { llmCallCount, toolCallCount, totalTokens } = replayIntoLens(recording).selectSummary();
  expect(llmCallCount, 'model calls').toBe(expected.modelCalls);
  expect(toolCallCount, 'tool calls').toBe(expected.toolCalls);
  if (expected.inputTokens !== undefined) expect(totalTokens.input, 'input tokens').toBe(expected.inputTokens);
  if (expected.outputTokens !== undefined) expect(totalTokens.output, 'output tokens').toBe(expected.outputTokens);
}

// Lens pairs starts with ends on one stack, so concurrent branches can only balance one at a time.
function splitByParallelBranch(events) {
  const eventsByBranch = new Map([['', []]]);
  const asPrefix = (path) => path.map((segment) => `${segment}/`).join('');
  for (const event of events) {
    const path = asPrefix(event.meta.subflowPath);
    // An inner branch is always added after the branch that holds it.
    const innermost = [...eventsByBranch.keys()].findLast((branch) => path.startsWith(branch));
    eventsByBranch.get(innermost).push(event);
    if (event.type !== 'agentfootprint.composition.fork_start') continue;
    for (const { id } of event.payload.branches) {
      if (!eventsByBranch.has(`${path}${id}/`)) eventsByBranch.set(`${path}${id}/`, []);
    }
  }
  return eventsByBranch;
}

function replayIntoLens({ snapshot, events, structure }) {
  const listeners = [];
  const unsubscribe = () => {};
  const lens = new LensRecorder('Run', { maxEvents: Infinity });
  lens.observe({
    on(type, listener) {
      listeners.push({ type, listener });
      return unsubscribe;
    },
    attach: () => unsubscribe,
    enable: { flowchart: () => ({ unsubscribe }) },
    getLastSnapshot: () => snapshot,
    getSpec: () => ({ buildTimeStructure: structure }),
  });
  for (const event of events) {
    for (const { type, listener } of listeners) {
      if (type === '*' || type === event.type) listener(event);
    }
  }
  return lens;
}
