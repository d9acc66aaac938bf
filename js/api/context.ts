export * from '../context/engineering.js';
export * from '../context/evaluate.js';
export * from '../context/factories.js';
export {
  type CachePolicy,
  type Injection,
  type InjectionContext,
  type InjectionTrigger,
  type ToolResult,
  toolResultsOf,
} from '../context/injection.js';
export * from '../context/skills.js';
export type { ContextSlot, ContextSource, SkippedInjection, SurfaceMode } from '../generated/types.js';
