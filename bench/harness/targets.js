import { OURS, PEERS } from '../subjects/names.js';

/**
 * One row for each of our figures that has a peer or a target. `value` and `met` are undefined when there is nothing to
 * compare with. Kinds of target:
 *
 * - `timesPeer`: the best peer's figure divided by ours is at least this.
 * - `timesFloor`: ours divided by the floor's is at most this.
 * - `atMost`: our figure is at most this.
 */
export function compareAll(results) {
  return results.flatMap(({ workload, subjects }) => {
    const others = results.find((result) => result.workload.name === (workload.peersFrom ?? workload.name)).subjects;
    const ours = OURS.filter((name) => name in subjects);
    return workload.metrics.flatMap((metric) =>
      ours.flatMap((subject) => {
        const figure = subjects[subject].medians[metric.key];
        const row = { workload: workload.name, metric: metric.label, unit: metric.unit, subject };
        return compare(figure, metric, metric.targets?.[subject] ?? {}, others).map((comparison) => ({
          ...row,
          ...comparison,
          // Not finishing misses any target.
          ...(figure === undefined && comparison.target !== undefined && { met: false }),
        }));
      }),
    );
  });
}

function compare(figure, { key }, { timesPeer, timesFloor, atMost }, others) {
  const figureOf = (name) => others[name]?.medians[key];
  const [bestPeer] = PEERS.filter((name) => figureOf(name) !== undefined).sort((a, b) => figureOf(a) - figureOf(b));
  const rows = [];
  if (bestPeer || timesPeer) {
    const value = divide(figureOf(bestPeer), figure);
    rows.push({ kind: 'timesPeer', against: bestPeer, value, target: timesPeer, met: inOrder(timesPeer, value) });
  }
  if (timesFloor) {
    const value = divide(figure, figureOf('floor'));
    rows.push({ kind: 'timesFloor', against: 'floor', value, target: timesFloor, met: inOrder(value, timesFloor) });
  }
  if (atMost) rows.push({ kind: 'atMost', value: figure, target: atMost, met: inOrder(figure, atMost) });
  return rows;
}

const divide = (a, b) => (a === undefined || b === undefined ? undefined : a / b);
const inOrder = (low, high) => (low === undefined || high === undefined ? undefined : low <= high);
