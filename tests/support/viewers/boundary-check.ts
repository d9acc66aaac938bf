import { CommitRangeIndex } from 'footprintjs/trace';
import { expect } from 'vitest';
import { boundariesOf } from './recording-parts.ts';

const OPENING = ['run.entry', 'subflow.entry', 'composition.start'];
const CLOSING = ['run.exit', 'subflow.exit', 'composition.end'];

export function boundariesEncloseEveryCommit({ snapshot, events }) {
  const boundaries = boundariesOf(snapshot);
  expect(boundaries, 'the BoundaryEvents row').toBeDefined();
  // The index would take a range with no position to enclose everything.
  const unplaced = boundaries.filter((entry) => ![entry.commitIdxBefore, entry.commitIdxAfter].every(Number.isInteger));
  expect(unplaced, 'boundaries without commit indices').toEqual([]);

  const index = indexRanges(boundaries);
  if (!endsPaused(events)) {
    const leftOpen = index.overlapping(0, Infinity).filter((range) => range.endIdx === undefined);
    expect(leftOpen, 'ranges left open').toEqual([]);
  }
  const outside = [...snapshot.commitLog.keys()].filter((commit) => index.enclosing(commit).length === 0);
  expect(outside, 'commits outside every range').toEqual([]);
}

function indexRanges(boundaries) {
  const index = new CommitRangeIndex();
  // A stack per label, because nested compositions can share an id.
  const openTokens = new Map();
  for (const entry of boundaries) {
    const kind = entry.type.split('.')[0];
    const label = `${kind} ${kind === 'composition' ? entry.compositionId : entry.runtimeStageId}`;
    if (OPENING.includes(entry.type)) {
      openTokens.set(label, [...(openTokens.get(label) ?? []), index.open(label, entry.commitIdxBefore)]);
    } else if (CLOSING.includes(entry.type)) {
      const token = openTokens.get(label)?.pop();
      expect(token, `the opening of ${label}`).toBeDefined();
      index.close(token, entry.commitIdxBefore);
    }
  }
  return index;
}

const endsPaused = (events) =>
  events.findLast((event) => event.type.startsWith('agentfootprint.pause.'))?.type === 'agentfootprint.pause.request';
