// The recorders that tell a run's story and time its stages.

import * as is from '../check.js';
import type { NarrativeEntry, StageMetrics, StepMetrics } from '../generated/types.js';
import { NativeRecorder } from './native.js';

/** The latest run in sentences. It names keys and sizes, and quotes no content. */
export class NarrativeRecorder extends NativeRecorder {
  /** The sentences in order, each with its depth. */
  getEntries(): readonly NarrativeEntry[] {
    return this.toSnapshot().data;
  }

  /** One indented line for each entry. */
  lines(): readonly string[] {
    return this.getEntries().map(({ depth, text }) => '  '.repeat(depth) + text);
  }

  /** The `Narrative` row, as it is now. */
  toSnapshot(): { readonly name: string; readonly data: readonly NarrativeEntry[] } {
    return this.row<NarrativeEntry[]>() ?? { name: 'Narrative', data: [] };
  }
}

interface Totals {
  /** From the run's start to its end, in ms. */
  readonly totalDuration: number;
  /** How many times stages read the state. */
  readonly totalReads: number;
  /** How many writes stages made to the state. */
  readonly totalWrites: number;
  /** How many stages committed. */
  readonly totalCommits: number;
  /** How many times the run ended in a pause. */
  readonly totalPauses: number;
}

/** The data of the `Metrics` row. */
export interface MetricsData extends Totals {
  /** The sums for each stage's name, over all the times that it ran. */
  readonly stages: readonly StageMetrics[];
  /** By `runtimeStageId`. */
  readonly steps: Readonly<Record<string, StepMetrics>>;
}

/** The time, reads and writes of the latest run's stages. */
export class MetricsRecorder extends NativeRecorder {
  /** How many times stages read the state. */
  reads(): number {
    return this.all().totalReads;
  }

  /** How many writes stages made to the state. */
  writes(): number {
    return this.all().totalWrites;
  }

  /** How many stages committed. */
  commits(): number {
    return this.all().totalCommits;
  }

  /** By the stage's name, such as `CallLLM`. */
  stage(name: string): StageMetrics | undefined {
    return this.all().stageMetrics.get(name);
  }

  /** The totals, and the figures of each stage by its name. */
  all(): Totals & { readonly stageMetrics: ReadonlyMap<string, StageMetrics> } {
    const { totalDuration, totalReads, totalWrites, totalCommits, totalPauses, stages } = this.toSnapshot().data;
    return {
      totalDuration,
      totalReads,
      totalWrites,
      totalCommits,
      totalPauses,
      stageMetrics: new Map(stages.map((stage) => [stage.stageName, stage])),
    };
  }

  /** The `Metrics` row, as it is now. */
  toSnapshot(): { readonly name: string; readonly data: MetricsData } {
    const data = {
      totalDuration: 0,
      totalReads: 0,
      totalWrites: 0,
      totalCommits: 0,
      totalPauses: 0,
      stages: [],
      steps: {},
    };
    return this.row<MetricsData>() ?? { name: 'Metrics', data };
  }
}

/** A recorder that adds a `Narrative` row to the snapshot, once it is attached. */
export function narrative(options: { readonly id?: string } = {}): NarrativeRecorder {
  is.checkOptions('narrative()', options, { id: is.text });
  return new NarrativeRecorder({ kind: 'narrative', id: options.id ?? 'narrative' });
}

/** A recorder that adds a `Metrics` row to the snapshot, once it is attached. */
export function metrics(options: { readonly id?: string } = {}): MetricsRecorder {
  is.checkOptions('metrics()', options, { id: is.text });
  return new MetricsRecorder({ kind: 'metrics', id: options.id ?? 'metrics' });
}
