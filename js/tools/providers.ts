// Tool lists that can change from one iteration to the next.

import * as is from '../check.js';
import type { HostSlot, MemoryIdentity, WithheldReason } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import { isThenable } from '../host/values.js';
import type { Tool } from './tool.js';

/** What a tool provider is told. */
export interface ToolDispatchContext {
  /** Counts model calls from 1. */
  readonly iteration: number;
  /** The skill that the model read last. */
  readonly activeSkillId?: string;
  /** The ids of all the skills that are active. */
  readonly activeSkillIds?: readonly string[];
  /** Whose conversation this is, if the run was told. */
  readonly identity?: MemoryIdentity;
  /** Aborts when the run does. */
  readonly signal?: AbortSignal;
}

/** Lists tools, once for each iteration. If it throws, the run fails. */
export interface ToolProvider {
  /** Names it in events. */
  readonly id?: string;
  /** The tools to offer in this iteration. */
  list(context: ToolDispatchContext): readonly Tool[] | Promise<readonly Tool[]>;
}

/** What our providers hid while answering for a context, so that the run can say what was left out. */
const hidden = new WeakMap<ToolDispatchContext, [Tool, WithheldReason][]>();

const toolList: is.Rule = [(value) => Array.isArray(value) && value.every(is.isObject), 'an array of tools'];

function then<T, Result>(value: T | Promise<T>, next: (value: T) => Result): Result | Promise<Result> {
  return isThenable(value) ? Promise.resolve(value).then(next) : next(value);
}

/** Always these tools. */
export function staticTools(tools: readonly Tool[]): ToolProvider {
  is.check('staticTools(): `tools`', tools, toolList);
  const held = [...tools];
  return { id: 'static', list: () => [...held] };
}

/** The tools of `inner` that `isAllowed` accepts. A hidden tool is neither offered nor run. */
export function gatedTools(
  inner: ToolProvider,
  isAllowed: (toolName: string, context: ToolDispatchContext) => boolean,
): ToolProvider {
  is.checkFields('gatedTools(): the provider', inner, { list: is.func }, 'list');
  is.check('gatedTools(): the predicate', isAllowed, is.func);
  const passes = (tool: Tool, context: ToolDispatchContext): boolean => {
    const verdict: unknown = isAllowed(tool.schema.name, context);
    // A promise is truthy, and would let every tool through.
    is.check("The result of gatedTools()'s predicate", verdict, [
      (value) => !isThenable(value),
      'a boolean, not a promise',
    ]);
    if (!verdict) hidden.get(context)?.push([tool, 'gated']);
    return Boolean(verdict);
  };
  return {
    id: 'gated',
    list: (context) => then(inner.list(context), (tools) => tools.filter((tool) => passes(tool, context))),
  };
}

/** These tools, while `skillId` is the skill that the model read last. */
export function skillScopedTools(skillId: string, tools: readonly Tool[]): ToolProvider {
  is.check('skillScopedTools(): `skillId`', skillId, is.text);
  is.check('skillScopedTools(): `tools`', tools, toolList);
  const held = [...tools];
  return {
    id: `skill-scoped:${skillId}`,
    list(context) {
      if (context.activeSkillId === skillId) return [...held];
      for (const tool of held) hidden.get(context)?.push([tool, 'skill_inactive']);
      return [];
    },
  };
}

interface Listing {
  readonly listed: HostSlot[];
  readonly withheld: { readonly slot: HostSlot; readonly reason: WithheldReason }[];
}

export function listTools(
  provider: ToolProvider,
  context: ToolDispatchContext,
  slots: Slots,
): Listing | Promise<Listing> {
  const withheld: [Tool, WithheldReason][] = [];
  hidden.set(context, withheld);
  return then(provider.list(context), (tools) => {
    is.check('The result of list()', tools, toolList);
    return {
      listed: tools.map((tool) => slots.add(tool)),
      withheld: withheld.map(([tool, reason]) => ({ slot: slots.add(tool), reason })),
    };
  });
}
