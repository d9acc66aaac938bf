// Where each part of a run began and ended.

import * as is from '../check.js';
import type * as rows from '../generated/types.js';
import { ignore } from '../host/values.js';
import { NativeRecorder } from './native.js';

/** The entry or the exit of the run or of a subflow. */
export type Boundary = rows.RunBoundary | rows.SubflowBoundary;

/** An entry of the `BoundaryEvents` row. */
export type BoundaryEvent =
  | Boundary
  | rows.CompositionBoundary
  | rows.ForkBoundary
  | rows.DecisionBoundary
  | rows.LoopBoundary
  | rows.LlmStartBoundary
  | rows.LlmEndBoundary
  | rows.ToolStartBoundary
  | rows.ToolEndBoundary
  | rows.ContextBoundary;

/** The two ends of a boundary. `exit` is missing while it is open. */
export interface BoundaryPair {
  /** Where it began. */
  readonly entry?: Boundary;
  /** Where it ended. */
  readonly exit?: Boundary;
}

type OfType<Event, Type> = Event extends { readonly type: infer Types } ? (Type extends Types ? Event : never) : never;

/** The boundaries of the latest run, and queries over them. */
export class BoundaryRecorder extends NativeRecorder {
  /** Attaching the recorder is all that it needs, so this has nothing left to do. */
  readonly subscribe: (runner?: unknown) => () => void = () => ignore;

  /** Every entry of the row, in order. */
  getEvents(): readonly BoundaryEvent[] {
    return this.row<BoundaryEvent[]>()?.data ?? [];
  }

  /** The entries of one type, in order. */
  getEventsByType<Type extends BoundaryEvent['type']>(type: Type): readonly OfType<BoundaryEvent, Type>[] {
    return this.getEvents().filter((event) => event.type === type) as OfType<BoundaryEvent, Type>[];
  }

  /** The entries and exits of the run and its subflows. */
  getBoundaries(): readonly Boundary[] {
    return this.getEvents().filter((event): event is Boundary => /^(run|subflow)\./.test(event.type));
  }

  /** The entry and the exit of one subflow, or of the run. */
  getBoundary(runtimeStageId: string): BoundaryPair {
    const [entry, exit] = this.getBoundaries().filter((boundary) => boundary.runtimeStageId === runtimeStageId);
    return { ...(entry && { entry }), ...(exit && { exit }) };
  }

  /** The entry and the exit of the run. */
  getRootBoundary(): BoundaryPair {
    return this.getBoundary('__root__#0');
  }

  /** The entries and exits of the three slots' subflows. */
  getSlotBoundaries(): Record<'systemPrompt' | 'messages' | 'tools', readonly Boundary[]> {
    const boundaries = this.getBoundaries();
    const of = (slot: rows.ContextSlot): Boundary[] =>
      boundaries.filter((boundary) => 'slotKind' in boundary && boundary.slotKind === slot);
    return { systemPrompt: of('system-prompt'), messages: of('messages'), tools: of('tools') };
  }

  /** The entries alone. */
  getSteps(): readonly Boundary[] {
    return this.getBoundaries().filter((boundary) => boundary.type.endsWith('.entry'));
  }

  /** The entries, less those of an agent's own machinery. */
  getVisibleSteps(): readonly Boundary[] {
    return this.getSteps().filter((step) => !('isAgentInternal' in step && step.isAgentInternal));
  }

  /** The tokens, calls and time of one boundary. */
  aggregateForBoundary(runtimeStageId: string): rows.BoundaryAggregate | undefined {
    return this.#aggregates().find((aggregate) => aggregate.runtimeStageId === runtimeStageId);
  }

  /** The same for each boundary that is a runner, the outermost first. */
  aggregateAllBoundaries(): readonly rows.BoundaryAggregate[] {
    return this.#aggregates().filter((aggregate) => aggregate.primitiveKind !== undefined);
  }

  /** The `BoundaryEvents` row, as it is now. */
  toSnapshot(): { readonly name: string; readonly data: readonly BoundaryEvent[] } {
    return this.row<BoundaryEvent[]>() ?? { name: 'BoundaryEvents', data: [] };
  }

  #aggregates(): readonly rows.BoundaryAggregate[] {
    return this.use((core) => core.aggregates() as rows.BoundaryAggregate[] | undefined) ?? [];
  }
}

/** What `boundaryRecorder` takes. */
export interface BoundaryRecorderOptions {
  /** The id of its row. `boundary` by default. */
  readonly id?: string;
  /** `lean` leaves out payloads, arguments, results and text. */
  readonly snapshot?: 'full' | 'lean';
  /** Keeps vectors, which are otherwise shown as `{ dims, norm }`. */
  readonly recordEmbeddings?: boolean;
}

/** A recorder of boundaries alone, to `attach`. `recordRun` has one built in. */
export function boundaryRecorder(options: BoundaryRecorderOptions = {}): BoundaryRecorder {
  is.checkOptions('boundaryRecorder()', options, {
    id: is.text,
    snapshot: is.oneOf('full', 'lean'),
    recordEmbeddings: is.boolean,
  });
  const { id = 'boundary', snapshot, recordEmbeddings } = options;
  return new BoundaryRecorder({ kind: 'boundaries', id, lean: snapshot === 'lean', recordEmbeddings });
}
