// A catalogue of skills that several agents can share, and the tools by which a model browses it.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { SurfaceMode } from '../generated/types.js';
import { Slots } from '../host/slots.js';
import type { LLMToolSchema } from '../providers/types.js';
import { defineTool, type Tool } from '../tools/tool.js';
import { instance } from '../wasm/instance.js';
import { checkInjection, describeInjection, type Injection, surfaceModeRule } from './injection.js';

/** The defaults that `resolveForSkill` applies. */
export interface SkillRegistryOptions {
  /** For the skills that state none of their own. */
  readonly surfaceMode?: SurfaceMode;
  /** The provider's name, for when `resolveForSkill` is given none. */
  readonly providerHint?: string;
}

/** A catalogue of skills. Pass it to an agent builder's `skills()`. */
export class SkillRegistry {
  readonly #skills = new Map<string, Injection>();
  readonly #options: SkillRegistryOptions;

  constructor(options: SkillRegistryOptions = {}) {
    is.checkOptions('SkillRegistry', options, { surfaceMode: surfaceModeRule, providerHint: is.string });
    this.#options = { ...options };
  }

  /** Adds a skill. It throws if the id is taken. */
  register(skill: Injection): this {
    checkSkill(skill);
    if (this.has(skill.id))
      throw invalidArgument(`The skill '${skill.id}' is already registered. Use replace() to change it.`);
    this.#skills.set(skill.id, skill);
    return this;
  }

  /** Puts a skill in the place of the one that has the same id. It throws if there is none. */
  replace(id: string, skill: Injection): this {
    checkSkill(skill);
    if (!this.has(id)) throw invalidArgument(`No skill '${id}' is registered. Use register() to add it.`);
    if (skill.id !== id)
      throw invalidArgument(`The skill '${id}' cannot be replaced by one whose id is '${skill.id}'.`);
    this.#skills.set(id, skill);
    return this;
  }

  /** Removes a skill, if it is there. */
  unregister(id: string): this {
    this.#skills.delete(id);
    return this;
  }

  /** The skill with this id. */
  get(id: string): Injection | undefined {
    return this.#skills.get(id);
  }

  /** Whether a skill has this id. */
  has(id: string): boolean {
    return this.#skills.has(id);
  }

  /** In the order of registration. */
  list(): readonly Injection[] {
    return [...this.#skills.values()];
  }

  /** How many skills there are. */
  get size(): number {
    return this.#skills.size;
  }

  /** Removes every skill. */
  clear(): void {
    this.#skills.clear();
  }

  /** `list_skills` and `read_skill` for the skills as they are now. Both are undefined if there are none. */
  toTools(): {
    readonly listSkills: Tool<object, string> | undefined;
    readonly readSkill: Tool<{ id: string }, string> | undefined;
  } {
    return { listSkills: buildListSkillsTool(this.list()), readSkill: buildReadSkillTool(this.list()) };
  }

  /** The skill's own surface mode, else the registry's, else the one that suits the model. */
  resolveForSkill(
    skillOrId: Injection | string,
    provider = this.#options.providerHint ?? '',
    model?: string,
  ): SurfaceMode {
    const skill = typeof skillOrId === 'string' ? this.get(skillOrId) : skillOrId;
    if (skill === undefined) throw invalidArgument(`No skill '${skillOrId as string}' is registered.`);
    checkSkill(skill);
    const stated = [skill.metadata?.surfaceMode, this.#options.surfaceMode].find((mode) => mode && mode !== 'auto');
    return stated ?? resolveSurfaceMode(provider, model);
  }
}

function checkSkill(skill: Injection): void {
  checkInjection(skill);
  if (skill.flavor !== 'skill') throw invalidArgument(`'${skill.id}' is not a skill. Make it with defineSkill().`);
}

/** `both` for Claude 3.5 and later on `anthropic`, and `tool-only` for any other model. */
export function resolveSurfaceMode(provider: string, model = ''): SurfaceMode {
  is.check('resolveSurfaceMode(): `provider`', provider, is.string);
  is.check('resolveSurfaceMode(): `model`', model, is.string);
  return instance().call((exports) => exports.resolveSurfaceMode(provider, model) as SurfaceMode);
}

/** A tool that lists the skills as JSON. An agent does not add it by itself. */
export function buildListSkillsTool(skills: readonly Injection[]): Tool<object, string> | undefined {
  if (checked(skills).length === 0) return undefined;
  const listing = JSON.stringify(skills.map(({ id, description = '' }) => ({ id, description })));
  return defineTool({ name: 'list_skills', description: 'List the skills that can be read.', execute: () => listing });
}

/** The `read_skill` tool, for use outside an agent. An agent that has skills adds its own. */
export function buildReadSkillTool(skills: readonly Injection[]): Tool<{ id: string }, string> | undefined {
  if (checked(skills).length === 0) return undefined;
  const definitions = JSON.stringify(skills.map((skill) => describeInjection(skill, new Slots())));
  return {
    schema: instance().call((exports) => exports.readSkillSchema(definitions) as LLMToolSchema),
    execute({ id }) {
      is.check('read_skill: `id`', id, is.string);
      return instance().call((exports) => exports.readSkill(definitions, id));
    },
  };
}

function checked(skills: readonly Injection[]): readonly Injection[] {
  is.check('The skills', skills, is.listOf(is.object));
  skills.forEach(checkSkill);
  return skills;
}
