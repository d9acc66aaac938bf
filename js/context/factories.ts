// The four everyday kinds of injection.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { ContextSource, SurfaceMode } from '../generated/types.js';
import type { Tool } from '../tools/tool.js';
import { instance } from '../wasm/instance.js';
import {
  type CachePolicy,
  cacheRule,
  type Injection,
  type InjectionContext,
  messageRoleRule,
  surfaceModeRule,
} from './injection.js';

interface CommonOptions {
  /** Names the injection in events and recordings. */
  readonly id: string;
  /** Shown as the reason why the content is in a request. */
  readonly description?: string;
  /** Whether a provider may cache it. By default it may, unless it is an instruction. */
  readonly cache?: CachePolicy;
}

interface PlacementOptions {
  /** A synchronous rule. Without one, the content is always there. */
  readonly activeWhen?: (context: InjectionContext) => boolean;
  /** `system-prompt` by default. */
  readonly slot?: 'system-prompt' | 'messages';
  /** Needed for the `messages` slot. */
  readonly role?: 'system' | 'user' | 'assistant';
}

/** What `defineSteering` takes. */
export interface DefineSteeringOptions extends CommonOptions {
  /** The guidance. */
  readonly prompt: string;
}

/** What `defineInstruction` takes: a `prompt` or a `promptTemplate`. */
export interface DefineInstructionOptions extends CommonOptions, PlacementOptions {
  /** The guidance, as fixed text. */
  readonly prompt?: string;
  /** May use `{{action}}`, `{{actionBudget}}` and `{{actionsRemaining}}`. */
  readonly promptTemplate?: string;
}

/** What `defineFact` takes. */
export interface DefineFactOptions extends CommonOptions, PlacementOptions {
  /** The fact, as text. */
  readonly data: string;
}

/** What `defineSkill` takes. */
export interface DefineSkillOptions extends CommonOptions {
  /** Tells the model when to read the skill. */
  readonly description: string;
  /** The instructions that the model gets when it reads the skill. */
  readonly body: string;
  /** The tools that go with it. */
  readonly tools?: readonly Tool[];
  /** Where the body appears. In the system prompt by default. */
  readonly surfaceMode?: SurfaceMode;
  /** Offers the tools only while the skill is active, and not from the start. */
  readonly autoActivate?: 'currentSkill';
}

/** What `defineInjection` takes. */
export type DefineInjectionOptions =
  | ({
      /** As `defineSteering`. */
      readonly type: 'steering';
    } & DefineSteeringOptions)
  | ({
      /** As `defineInstruction`. */
      readonly type: 'instruction';
    } & DefineInstructionOptions)
  | ({
      /** As `defineFact`. */
      readonly type: 'fact';
    } & DefineFactOptions)
  | ({
      /** As `defineSkill`. */
      readonly type: 'skill';
    } & DefineSkillOptions);

const commonRules = (): is.Rules<CommonOptions> => ({ id: is.text, description: is.string, cache: cacheRule });
const placedRules = (): is.Rules<CommonOptions & PlacementOptions> => ({
  ...commonRules(),
  activeWhen: is.func,
  slot: is.oneOf('system-prompt', 'messages'),
  role: messageRoleRule,
});

/** Guidance that is in every request. */
export function defineSteering(options: DefineSteeringOptions): Injection {
  is.checkOptions('defineSteering()', options, { ...commonRules(), prompt: is.text }, 'id', 'prompt');
  return freeze(placed('steering', options, options.prompt));
}

/** Guidance that is in a request while its rule holds. */
export function defineInstruction(options: DefineInstructionOptions): Injection {
  is.checkOptions('defineInstruction()', options, { ...placedRules(), prompt: is.text, promptTemplate: is.text }, 'id');
  const { id, prompt, promptTemplate, slot, cache = 'never' } = options;
  const text = prompt ?? promptTemplate;
  if (text === undefined || (prompt !== undefined && promptTemplate !== undefined)) {
    throw invalidArgument(`The instruction '${id}' needs either \`prompt\` or \`promptTemplate\`.`);
  }
  const injection = placed('instructions', options, text);
  if (prompt !== undefined) return freeze(injection);
  if (slot === 'messages' || cache !== 'never') {
    throw invalidArgument(
      `The promptTemplate of '${id}' changes on each iteration, so it can be neither a message nor cached.`,
    );
  }
  instance().call((exports) => exports.checkTemplate(id, text));
  return freeze({ ...injection, templated: true });
}

/** Data that the model should know. */
export function defineFact(options: DefineFactOptions): Injection {
  is.checkOptions('defineFact()', options, { ...placedRules(), data: is.text }, 'id', 'data');
  return freeze(placed('fact', options, options.data));
}

/** Instructions and tools that the model can take up with `read_skill`. They then stay to the end of the run. */
export function defineSkill(options: DefineSkillOptions): Injection {
  const rules = {
    ...commonRules(),
    description: is.text,
    body: is.text,
    tools: is.listOf(is.object),
    surfaceMode: surfaceModeRule,
    autoActivate: is.oneOf('currentSkill'),
  };
  is.checkOptions('defineSkill()', options, rules, 'id', 'description', 'body');
  const { id, description, body, tools, cache, surfaceMode = 'auto', autoActivate } = options;
  return freeze({
    id,
    description,
    flavor: 'skill',
    trigger: { kind: 'llm-activated', viaToolName: 'read_skill' },
    inject: { systemPrompt: body, ...(tools && { tools: Object.freeze([...tools]) }) },
    metadata: { surfaceMode, ...(autoActivate && { autoActivate }), ...(cache && { cache }) },
  });
}

/** Any of the four, chosen by `type`. */
export function defineInjection(options: DefineInjectionOptions): Injection {
  const factories = { steering: defineSteering, instruction: defineInstruction, fact: defineFact, skill: defineSkill };
  is.checkFields('defineInjection()', options, { type: is.oneOf(...Object.keys(factories)) }, 'type');
  const { type, ...rest } = options;
  return factories[type](rest as never);
}

function placed(flavor: ContextSource, options: CommonOptions & PlacementOptions, content: string): Injection {
  const { id, description, cache, activeWhen, slot, role } = options;
  if ((slot === 'messages') !== (role !== undefined)) {
    throw invalidArgument(`In '${id}', \`role\` and slot: 'messages' go together: give both or neither.`);
  }
  return {
    id,
    ...(description !== undefined && { description }),
    flavor,
    trigger: activeWhen ? { kind: 'rule', activeWhen } : { kind: 'always' },
    inject: role ? { messages: [{ role, content }] } : { systemPrompt: content },
    ...(cache && { metadata: { cache } }),
  };
}

function freeze(injection: Injection): Injection {
  [injection.trigger, injection.inject, injection.metadata].forEach(Object.freeze);
  return Object.freeze(injection);
}
