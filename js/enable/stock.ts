// The ready-made strategies for cost and status.

import * as is from '../check.js';
import type { CostStrategy, CostTick, LiveStatusStrategy, StatusUpdate } from './types.js';

/** What `inMemorySinkCost` takes. */
export interface InMemorySinkCostOptions {
  /** Gets each tick, once it is kept. */
  readonly onRecord?: (tick: CostTick) => unknown;
  /** How many of the newest ticks to keep. 10,000 by default. */
  readonly maxTicks?: number;
}

/** A cost strategy that keeps its ticks. */
export interface InMemorySinkCostStrategy extends CostStrategy {
  /** A copy of the kept ticks, the oldest first. */
  getTicks(): readonly CostTick[];
  getTicksCount(): number;
  /** The kept ticks from this position on. */
  getTicksSince(position: number): readonly CostTick[];
  clear(): void;
}

/** A strategy for `enable.cost` that keeps the ticks in memory. */
export function inMemorySinkCost(options: InMemorySinkCostOptions = {}): InMemorySinkCostStrategy {
  is.checkOptions('inMemorySinkCost()', options, { onRecord: is.func, maxTicks: is.positiveInteger });
  const { onRecord, maxTicks = 10_000 } = options;
  let ticks: CostTick[] = [];
  return {
    name: 'in-memory-sink',
    capabilities: { streaming: true },
    recordCost(tick) {
      if (ticks.push(tick) > maxTicks) ticks.shift();
      return onRecord?.(tick);
    },
    getTicks: () => ticks.slice(),
    getTicksCount: () => ticks.length,
    getTicksSince(position) {
      is.check('getTicksSince(): the position', position, is.count);
      return ticks.slice(position);
    },
    clear: () => void (ticks = []),
  };
}

/** What `chatBubbleLiveStatus` takes. */
export interface ChatBubbleLiveStatusOptions {
  /** Gets each new line. `update.runId` tells overlapping runs apart. */
  readonly onLine: (line: string, update: StatusUpdate) => unknown;
}

/** A strategy for `enable.liveStatus` that hands each line to a function. */
export function chatBubbleLiveStatus(options: ChatBubbleLiveStatusOptions): LiveStatusStrategy {
  is.checkOptions('chatBubbleLiveStatus()', options, { onLine: is.func }, 'onLine');
  const { onLine } = options;
  return {
    name: 'chat-bubble',
    capabilities: { streaming: true },
    renderStatus: (update) => onLine(update.line, update),
  };
}
