// An agent's options, and all that its builder collects.

import * as is from '../check.js';
import { type CachePolicy, describeCache, describeInjection, type Injection } from '../context/injection.js';
import { invalidArgument } from '../errors.js';
import type {
  AgentDefinition,
  ArgumentValidation,
  ExtrasDefinition,
  MemoryIdentity,
  ReactMode,
} from '../generated/types.js';
import type { CredentialProvider } from '../guards/credentials.js';
import { describeMiddleware, type Placement } from '../guards/middleware.js';
import { checkPermissionChecker, describePermissions, type PermissionChecker } from '../guards/permissions.js';
import type { Slots } from '../host/slots.js';
import { memories } from '../memory/registry.js';
import type { ThinkingHandler } from '../providers/types.js';
import type { ToolProvider } from '../tools/providers.js';
import { describeTool, type Tool } from '../tools/tool.js';
import { checkModelOptions, describeModel, type ModelOptions } from './model.js';
import { describeOutput, type OutputContract, type OutputFallbackOptions } from './output.js';
import { describeWindow, type WindowStrategy } from './window.js';

/** What `Agent.create` takes. */
export interface AgentOptions extends ModelOptions {
  /** The most model calls that may ask for tools. 10 by default. */
  readonly maxIterations?: number;
  /** When they are used up, make one more call, without tools, for a closing answer. On by default. */
  readonly wrapUpAtMaxIterations?: boolean;
  /** `classic` composes the system prompt and the tools once; `dynamic`, the default, on every iteration. */
  readonly reactMode?: ReactMode;
  /** `enforce` by default: a tool does not run with arguments that fail its schema. */
  readonly toolArgValidation?: ArgumentValidation;
  /** How many calls of one reply may run at once. 1 by default, so that they run in order. */
  readonly toolConcurrency?: number;
  /** A longer result is replaced by `{ truncated, reason, head }`. */
  readonly maxToolResultChars?: number;
  /** Tell the model when it repeats a call and gets the same result. On by default. */
  readonly repeatedCallNudge?: boolean;
  /** Sends no prompt-cache markers, whatever the policies say. */
  readonly caching?: 'off';
  /** Is asked before each tool call. */
  readonly permissionChecker?: PermissionChecker;
  /** Issues what tools ask for with `needs`. */
  readonly credentials?: CredentialProvider;
  /** When a credential needs the user's authorization: pause the run, by default, or fail that call and go on. */
  readonly onAuthorizationRequired?: 'pause' | 'tell-model';
  /** How many older turns a window keeps because they hold a tool's latest result. 2 by default. */
  readonly keepLastToolResults?: number | false;
}

/** What a `configure` function is told. */
export interface RunConfigContext {
  /** The user's message. */
  readonly message: string;
  /** Whose conversation this is, if the run was told. */
  readonly identity?: MemoryIdentity;
  /** The id of the run, as in its events' `meta`. */
  readonly runId: string;
  /** What the run uses where the function changes nothing. */
  readonly defaults: Required<RunConfig>;
}

/** What a `configure` function may change for one run. */
export interface RunConfig {
  /** Replaces the agent's model. */
  readonly model?: string;
  /** Replaces the base prompt. */
  readonly instructions?: string;
}

/** The builder's parts that can be given only once. */
export interface SingleParts {
  system?: { readonly text: string; readonly cache?: CachePolicy };
  toolProvider?: ToolProvider;
  thinking?: number;
  outputSchema?: OutputContract;
  outputFallback?: OutputFallbackOptions;
  window?: WindowStrategy;
  act?: true;
  thinkingHandler?: ThinkingHandler | null;
  configure?: (context: RunConfigContext) => RunConfig | undefined | Promise<RunConfig | undefined>;
}

export interface AgentParts extends SingleParts {
  readonly options: AgentOptions & { readonly id: string };
  readonly tools: readonly Tool[];
  readonly injections: readonly Injection[];
  readonly memories: readonly object[];
  readonly middleware: readonly Placement[];
}

export function checkAgentOptions(options: AgentOptions): void {
  checkModelOptions('Agent.create()', options, {
    maxIterations: is.anyNumber,
    wrapUpAtMaxIterations: is.boolean,
    reactMode: is.oneOf('dynamic', 'classic', 'dynamic-grouped'),
    toolArgValidation: is.oneOf('enforce', 'warn', 'off'),
    toolConcurrency: is.positiveInteger,
    maxToolResultChars: is.positiveInteger,
    repeatedCallNudge: is.boolean,
    caching: is.oneOf('off'),
    permissionChecker: is.object,
    credentials: [(value) => is.has(value, 'getCredential'), 'a credential provider'],
    onAuthorizationRequired: is.oneOf('pause', 'tell-model'),
    keepLastToolResults: is.either(is.count, [(value) => value === false, 'false']),
  });
  if (options.permissionChecker) checkPermissionChecker(options.permissionChecker);
  if (options.onAuthorizationRequired && !options.credentials) {
    throw invalidArgument('Agent.create(): `onAuthorizationRequired` needs `credentials`.');
  }
}

export function describeAgent(parts: AgentParts, slots: Slots): AgentDefinition {
  const { options, system, toolProvider, thinkingHandler: handler } = parts;
  const thinking = handler
    ? { handler: slots.add((raw: unknown) => handler.normalize(raw)) }
    : handler === null
      ? 'off'
      : 'builtIn';
  return {
    id: options.id,
    model: { ...describeModel(options, slots), thinking, thinkingBudget: parts.thinking },
    context: {
      systemPrompt: system?.text ?? '',
      systemCache: describeCache(system?.cache, slots),
      injections: parts.injections.map((injection) => describeInjection(injection, slots)),
      tools: parts.tools.map((tool) => describeTool(tool, slots)),
      toolProvider: toolProvider && { id: toolProvider.id, slot: slots.add(toolProvider) },
      budget: { ...options.contextBudget },
    },
    reactMode: options.reactMode ?? 'dynamic',
    // JSON has no form for NaN or Infinity.
    maxIterations:
      options.maxIterations === undefined || Number.isFinite(options.maxIterations) ? options.maxIterations : 0,
    wrapUpAtMaxIterations: options.wrapUpAtMaxIterations,
    toolArgValidation: options.toolArgValidation,
    toolConcurrency: options.toolConcurrency,
    maxToolResultChars: options.maxToolResultChars,
    repeatedCallNudge: options.repeatedCallNudge,
    caches: options.caching !== 'off',
    configure: slots.addOptional(parts.configure),
    extras: describeExtras(parts, slots),
  };
}

function describeExtras(parts: AgentParts, slots: Slots): ExtrasDefinition {
  const { options, middleware } = parts;
  const { provider, model } = options;
  const described = parts.memories.flatMap((memory) => memories.get(memory)?.({ slots, provider, model }) ?? []);
  return {
    middleware: middleware.length > 0 ? describeMiddleware(middleware, slots) : undefined,
    permissions: options.permissionChecker && describePermissions(options.permissionChecker, slots),
    credentials: options.credentials && {
      provider: slots.add(options.credentials),
      pauses: options.onAuthorizationRequired !== 'tell-model',
    },
    output: parts.outputSchema && describeOutput(parts.outputSchema, parts.outputFallback, slots),
    window: parts.window && describeWindow(parts.window, options, slots),
    memories: described.length > 0 ? described : undefined,
  };
}
