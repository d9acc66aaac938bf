// Permission checkers, and the one that goes by roles.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type {
  Capability,
  LLMMessage,
  MemoryIdentity,
  PermissionDecision,
  PermissionDefinition,
  PolicyDefinition,
} from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import type { Exports } from '../wasm/exports.js';
import { Rebuilt } from '../wasm/instance.js';

/** A call that the model made. One from before this run has iteration 0. */
export interface ToolCallEntry {
  /** The tool that was called. */
  readonly name: string;
  /** The call's arguments. */
  readonly args: Readonly<Record<string, unknown>>;
  /** The iteration of the call, counted from 1. */
  readonly iteration: number;
}

/** What a checker is asked. */
export interface PermissionRequest {
  /** `tool_call`, or one of those that the checker `governs`. */
  readonly capability: Capability;
  /** Who wants to act. */
  readonly actor: 'agent';
  /** The tool's name, or `skill:<id>`. */
  readonly target?: string;
  /** The call's arguments, as the model sent them. */
  readonly context?: Readonly<Record<string, unknown>>;
  /** The conversation so far. */
  readonly history?: readonly LLMMessage[];
  /** Counts model calls from 1. */
  readonly iteration?: number;
  /** The calls before this one, whether or not they were allowed. */
  readonly sequence?: readonly ToolCallEntry[];
  /** Whose conversation this is, if the run was told. */
  readonly identity?: MemoryIdentity;
  /** Aborts when the run does. */
  readonly signal?: AbortSignal;
}

/** Decides on each tool call. One that throws, or gives no known `result`, denies. */
export interface PermissionChecker {
  /** Names the checker in events and errors. */
  readonly name: string;
  /** What it is asked about beside `tool_call`. */
  readonly governs?: readonly Capability[];
  /** Decides on one request. */
  check(request: PermissionRequest): PermissionDecision | PromiseLike<PermissionDecision>;
}

type ByRole<Name extends string = string> = Readonly<Record<string, readonly Name[]>>;

/** Further limits for some roles. A role that a map leaves out is not limited by that map. */
export interface RoleRules {
  /** The capabilities that its tools may have. */
  readonly capabilities?: ByRole<Capability>;
  /** The ids of the skills that it may read. */
  readonly skills?: ByRole;
}

const TOOL_CAPABILITIES = ['memory_read', 'memory_write', 'external_net', 'user_data'] as const;

export const toolCapabilities: is.Rule = /* @__PURE__ */ is.listOf(/* @__PURE__ */ is.oneOf(...TOOL_CAPABILITIES));

/** The policies that an agent can consult without leaving wasm, with their own `check`. */
const native = /* @__PURE__ */ new WeakMap<object, { readonly policy: PolicyDefinition; readonly check: unknown }>();

/** Allows each role the tools that are listed for it, by their exact names. */
export class PermissionPolicy implements PermissionChecker {
  readonly name = 'PermissionPolicy';
  /** The role whose tools are allowed. */
  readonly activeRole: string;
  /** The names of all roles. */
  readonly roles: readonly string[];
  readonly governs: readonly Capability[];
  readonly #source: readonly [ByRole, RoleRules];
  readonly #core: Rebuilt<InstanceType<Exports['PolicyCore']>>;

  private constructor(roles: ByRole, role: string, rules: RoleRules) {
    this.roles = Object.freeze(Object.keys(roles));
    is.check('The active role', role, is.string);
    if (!this.roles.includes(role))
      throw invalidArgument(`There is no role '${role}'. The roles are: ${this.roles.join(', ')}.`);
    const of = (map: ByRole = {}): string[] | undefined => (Object.hasOwn(map, role) ? map[role]?.slice() : undefined);
    const policy = { role, tools: of(roles) ?? [], capabilities: of(rules.capabilities), skills: of(rules.skills) };
    this.activeRole = role;
    this.governs = [...(rules.capabilities ? TOOL_CAPABILITIES : []), ...(rules.skills ? ['skill_read' as const] : [])];
    this.#source = [roles, rules];
    this.#core = new Rebuilt((exports) => new exports.PolicyCore(JSON.stringify(policy)));
    native.set(this, { policy, check: Reflect.get(PermissionPolicy.prototype, 'check') });
  }

  /** `roles` has the names of each role's tools. */
  static fromRoles(roles: ByRole, activeRole: string, rules: RoleRules = {}): PermissionPolicy {
    is.checkOptions('fromRoles(): the rules', rules, { capabilities: is.object, skills: is.object });
    const copy = <Name extends string>(what: string, map: ByRole<Name>, rule: is.Rule): ByRole<Name> => {
      is.check(`fromRoles(): ${what}`, map, is.object);
      for (const [role, names] of Object.entries(map)) {
        is.check(`fromRoles(): ${what} of '${role}'`, names, rule);
        // A misspelt role would be left without the limit.
        if (!Object.hasOwn(roles, role))
          throw invalidArgument(`fromRoles(): ${what} name '${role}', which is no role.`);
      }
      return Object.fromEntries(Object.entries(map).map(([role, names]) => [role, [...names]]));
    };
    return new PermissionPolicy(copy('the tools', roles, is.listOf(is.string)), activeRole, {
      capabilities: rules.capabilities && copy('the capabilities', rules.capabilities, toolCapabilities),
      skills: rules.skills && copy('the skills', rules.skills, is.listOf(is.string)),
    });
  }

  check(request: PermissionRequest): PermissionDecision {
    is.checkFields('check()', request, { capability: is.string, target: is.string }, 'capability');
    return this.#core.use((core) => core.decide(request.capability, request.target ?? '') as PermissionDecision);
  }

  /** Whether the active role may call the tool. */
  isAllowed(target: string): boolean {
    return this.check({ capability: 'tool_call', actor: 'agent', target }).result === 'allow';
  }

  /** The names of the tools that are listed for the active role. */
  allowedToolIds(): readonly string[] {
    return [...(this.#source[0][this.activeRole] ?? [])];
  }

  /** A new policy, with the same roles and rules. */
  withActiveRole(role: string): PermissionPolicy {
    return new PermissionPolicy(this.#source[0], role, this.#source[1]);
  }
}

export function checkPermissionChecker(checker: PermissionChecker): void {
  const governs = is.listOf(is.oneOf('tool_call', 'skill_read', ...TOOL_CAPABILITIES));
  is.checkFields('The permissionChecker', checker, { name: is.text, check: is.func, governs }, 'name', 'check');
}

export function describePermissions(checker: PermissionChecker, slots: Slots): PermissionDefinition {
  const own = native.get(checker);
  const isUnpatched = own !== undefined && own.check === Reflect.get(checker, 'check');
  return {
    name: checker.name,
    governs: [...(checker.governs ?? [])],
    checker: isUnpatched ? { policy: own.policy } : { hosted: slots.add(checker.check.bind(checker)) },
  };
}
