// An injection: a trigger, and the content that it lets into a request.

import * as is from '../check.js';
import type {
  CachePolicyDefinition,
  ContextSource,
  InjectionDefinition,
  LLMMessage,
  Role,
  SurfaceMode,
  TriggerDefinition,
} from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { describeTool, type Tool } from '../tools/tool.js';

/** A tool's result, as the model was told it. */
export interface ToolResult {
  /** The tool that was called. */
  readonly toolName: string;
  /** The text that the model got. */
  readonly result: string;
  /** The id of the call. */
  readonly toolCallId?: string;
  /** `invalid` if the result was refused for being over the tool's `resultCeiling`. */
  readonly status?: string;
}

/** What a rule sees. */
export interface InjectionContext {
  /** Counts model calls from 1. */
  readonly iteration: number;
  /** The message that the run began with. */
  readonly userMessage: string;
  /** The conversation so far. */
  readonly history: readonly LLMMessage[];
  /** The skills that the model has read. */
  readonly activatedInjectionIds: readonly string[];
  /** The latest result, once a tool has been called. */
  readonly lastToolResult?: ToolResult;
  /** The latest batch. */
  readonly toolResults?: readonly ToolResult[];
  /** The agent's limit on iterations. */
  readonly maxIterations?: number;
  /** How many iterations may follow this one. */
  readonly iterationsRemaining?: number;
}

/** When an injection is active. It is decided afresh on every iteration. */
export type InjectionTrigger =
  | {
      /** In every request. */
      readonly kind: 'always';
    }
  | {
      /** While `activeWhen` holds. */
      readonly kind: 'rule';
      /** A synchronous rule. */
      readonly activeWhen: (context: InjectionContext) => boolean;
    }
  | {
      /** After a certain tool has returned. */
      readonly kind: 'on-tool-return';
      /** The tool's name, or a pattern for it. */
      readonly toolName: string | RegExp;
    }
  | {
      /** Once the model has read the skill. */
      readonly kind: 'llm-activated';
      /** The tool by which the model activates it. */
      readonly viaToolName: 'read_skill';
    };

/** Whether a provider may cache a piece of the system prompt. */
export type CachePolicy =
  | 'always'
  | 'never'
  | 'while-active'
  | {
      /** It is cacheable on each iteration for which this gives false. */
      readonly until: (context: InjectionContext) => boolean;
    };

/** Content for any of the three slots, and the trigger that lets it in. */
export interface Injection {
  /** Names it in events and recordings. */
  readonly id: string;
  /** Shown as the reason why the content is in a request. */
  readonly description?: string;
  /** The `source` that its pieces have in events and recordings. */
  readonly flavor: ContextSource;
  /** When it is active. */
  readonly trigger: InjectionTrigger;
  /** What it adds to each slot. */
  readonly inject: {
    readonly systemPrompt?: string;
    /** Each joins the conversation once, and stays there. */
    readonly messages?: readonly { readonly role: Role; readonly content: string }[];
    readonly tools?: readonly Tool[];
  };
  /** `systemPrompt` has placeholders such as `{{actionsRemaining}}`. */
  readonly templated?: true;
  /** Its cache policy, a skill's settings, and anything of your own. */
  readonly metadata?: {
    readonly cache?: CachePolicy;
    readonly surfaceMode?: SurfaceMode;
    readonly autoActivate?: 'currentSkill';
    readonly [key: string]: unknown;
  };
}

export const ENGINEERED_SOURCES: readonly ContextSource[] = [
  'rag',
  'skill',
  'memory',
  'instructions',
  'steering',
  'fact',
  'custom',
];
export const BASELINE_SOURCES: readonly ContextSource[] = ['user', 'tool-result', 'assistant', 'base', 'registry'];

export const cacheRule: is.Rule = [
  (value) => value === 'always' || value === 'never' || value === 'while-active' || is.has(value, 'until'),
  "'always', 'never', 'while-active' or { until }",
];
export const surfaceModeRule = /* @__PURE__ */ is.oneOf('auto', 'system-prompt', 'tool-only', 'both');
export const messageRoleRule = /* @__PURE__ */ is.oneOf('system', 'user', 'assistant');

export function checkInjection(injection: Injection): void {
  is.checkFields('An injection', injection, { id: is.text }, 'id');
  const where = `The injection '${injection.id}'`;
  const flavor = is.oneOf(...ENGINEERED_SOURCES, ...BASELINE_SOURCES);
  const rules = { description: is.string, flavor, trigger: is.object, inject: is.object, metadata: is.object };
  is.checkFields(where, injection, rules, 'flavor', 'trigger', 'inject');
  const { trigger, inject, metadata = {} } = injection;
  is.checkOptions(`${where}'s content`, inject, {
    systemPrompt: is.string,
    messages: is.listOf(is.object),
    tools: is.listOf(is.object),
  });
  is.checkFields(where, metadata, {
    cache: cacheRule,
    surfaceMode: surfaceModeRule,
    autoActivate: is.oneOf('currentSkill'),
  });
  for (const message of inject.messages ?? []) {
    is.checkFields(`${where}'s message`, message, { role: messageRoleRule, content: is.string }, 'role', 'content');
  }
  if (trigger.kind === 'rule') is.check(`${where}: \`activeWhen\``, trigger.activeWhen, is.func);
  if (trigger.kind === 'llm-activated')
    is.check(`${where}: \`viaToolName\``, trigger.viaToolName, is.oneOf('read_skill'));
  if (trigger.kind === 'on-tool-return') {
    is.check(`${where}: \`toolName\``, trigger.toolName, is.either(is.text, is.regExp));
  }
}

export function describeInjection(injection: Injection, slots: Slots): InjectionDefinition {
  const { id, description, flavor, trigger, inject, templated, metadata } = injection;
  return {
    id,
    description,
    flavor,
    trigger: describeTrigger(trigger, slots),
    systemPrompt: inject.systemPrompt ?? '',
    templated: templated === true,
    messages: (inject.messages ?? []).map(({ role, content }) => ({ role, content })),
    tools: (inject.tools ?? []).map((tool) => describeTool(tool, slots)),
    surfaceMode: metadata?.surfaceMode ?? 'auto',
    autoActivate: metadata?.autoActivate !== undefined,
    cache: describeCache(metadata?.cache, slots),
  };
}

function describeTrigger(trigger: InjectionTrigger, slots: Slots): TriggerDefinition {
  switch (trigger.kind) {
    case 'always':
      return 'always';
    case 'rule':
      return { rule: slots.add((context: InjectionContext) => trigger.activeWhen(context)) };
    case 'on-tool-return':
      return typeof trigger.toolName === 'string'
        ? { toolName: trigger.toolName }
        : { toolPattern: slots.add(trigger.toolName) };
    case 'llm-activated':
      return 'llmActivated';
    default:
      return 'unknown';
  }
}

export function describeCache(policy: CachePolicy | undefined, slots: Slots): CachePolicyDefinition | undefined {
  if (typeof policy === 'object') return { until: slots.add((context: InjectionContext) => policy.until(context)) };
  return policy && (policy === 'never' ? 'never' : 'cached');
}

/** The latest batch of tool results, from either of the fields that can hold it. */
export function toolResultsOf(context: InjectionContext): readonly ToolResult[] {
  return context.toolResults ?? (context.lastToolResult ? [context.lastToolResult] : []);
}
