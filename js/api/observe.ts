export type {
  BoundaryAggregate,
  Commit,
  EmitEvent,
  ExecutionNode,
  JournalData,
  JournalEntry,
  NarrativeEntry,
  RecordedPiece,
  RecorderRow,
  RunEvent,
  Snapshot,
  StageEvent,
  StageMetrics,
  StructureNode,
  SubflowResult,
  TrustCounters,
  TrustData,
} from '../generated/types.js';
export { consoleObservability, type ConsoleObservabilityOptions } from '../enable/console.js';
export type { Enable } from '../enable/enable.js';
export type {
  FlowchartHandle,
  FlowchartOptions,
  LocalObservabilityHandle,
  LocalObservabilityOptions,
  Trace,
} from '../enable/flowchart.js';
export type { StepEdge, StepGraph, StepNode } from '../enable/graph.js';
export * from '../enable/stock.js';
export type * from '../enable/types.js';
export type { CombinedRecorder } from '../observe/attachments.js';
export * from '../observe/boundaries.js';
export * from '../observe/embeddings.js';
export { openRecording } from '../observe/open.js';
export { type Recording, recordRun, type RecordRunOptions, type RunRecorder } from '../observe/record-run.js';
export * from '../observe/stock.js';
export type { TrustBoundaries, TrustBoundariesOptions } from '../observe/trust.js';
export * from './events.js';
export * from './stream.js';
