// An agent, and the builder that collects its definition.

import * as is from '../check.js';
import { type CachePolicy, cacheRule, checkInjection, type Injection } from '../context/injection.js';
import { invalidArgument } from '../errors.js';
import type { NarrativeEntry, StoppedEarly } from '../generated/types.js';
import { checkRecorder, type CombinedRecorder } from '../observe/attachments.js';
import type { ThinkingHandler } from '../providers/types.js';
import { type Blueprint, RunnerBase } from '../runner/runner.js';
import type { ToolProvider } from '../tools/providers.js';
import { checkTool, type Tool } from '../tools/tool.js';
import { type AgentOptions, checkAgentOptions, describeAgent, type SingleParts } from './options.js';

/** Calls a model, runs the tools that it asks for, and goes on until it answers. It keeps no history between runs. */
export class Agent extends RunnerBase {
  /** The name by which a viewer calls the application. */
  readonly appName: string;

  /** @internal */
  constructor(blueprint: Blueprint, appName: string) {
    super(blueprint);
    this.appName = appName;
  }

  static create(options: AgentOptions): AgentBuilder {
    return new AgentBuilder(options);
  }

  /** Why the latest `run()` ended while the model still wanted tools; undefined after a normal finish. */
  stoppedEarly(): StoppedEarly | undefined {
    return this.aboutLastRun((core) => core.stoppedEarly() as StoppedEarly | undefined);
  }

  /** The entries of an attached `narrative()` for the latest `run()`. */
  getLastNarrativeEntries(): readonly NarrativeEntry[] {
    return (this.getLastSnapshot()?.recorders?.find((row) => row.name === 'Narrative')?.data ?? []) as NarrativeEntry[];
  }
}

/** Collects an agent's definition. Every method but `build` returns the builder. */
export class AgentBuilder {
  #options: AgentOptions;
  #appName = 'Chatbot';
  readonly #single: SingleParts = {};
  readonly #tools = new Map<string, Tool>();
  readonly #injections = new Map<string, Injection>();
  readonly #recorders = new Map<string, CombinedRecorder>();

  constructor(options: AgentOptions) {
    checkAgentOptions(options);
    this.#options = { ...options };
  }

  /** Sets the base prompt, once. */
  system(text: string, options: { readonly cache?: CachePolicy } = {}): this {
    is.check('system(): the prompt', text, is.string);
    is.checkOptions('system()', options, { cache: cacheRule });
    return this.#once('system', { text, cache: options.cache });
  }

  /** Adds a tool that every request offers. */
  tool(tool: Tool): this {
    checkTool(tool);
    return this.#add(this.#tools, tool.schema.name, tool, 'a tool named');
  }

  tools(tools: readonly Tool[]): this {
    is.check('tools(): the argument', tools, is.listOf(is.object));
    return tools.reduce((builder: this, tool) => builder.tool(tool), this);
  }

  /** Sets a source of tools that is asked on every iteration, once. */
  toolProvider(provider: ToolProvider): this {
    is.checkFields('toolProvider()', provider, { id: is.string, list: is.func }, 'list');
    return this.#once('toolProvider', provider);
  }

  /** Adds an injection of any kind. They enter the system prompt in the order in which they are added. */
  injection(injection: Injection): this {
    checkInjection(injection);
    return this.#add(this.#injections, injection.id, injection, 'an injection with the id');
  }

  /** Adds what `defineSteering` made. */
  steering(steering: Injection): this {
    return this.injection(steering);
  }

  /** Adds what `defineInstruction` made. */
  instruction(instruction: Injection): this {
    return this.injection(instruction);
  }

  instructions(instructions: readonly Injection[]): this {
    is.check('instructions(): the argument', instructions, is.listOf(is.object));
    return instructions.reduce((builder: this, instruction) => builder.injection(instruction), this);
  }

  /** Adds what `defineFact` made. */
  fact(fact: Injection): this {
    return this.injection(fact);
  }

  /** Adds what `defineSkill` made, and with it the `read_skill` tool. */
  skill(skill: Injection): this {
    return this.injection(skill);
  }

  /** Adds the skills that a `SkillRegistry` holds now. */
  skills(registry: { list(): readonly Injection[] }): this {
    is.checkFields('skills(): the registry', registry, { list: is.func }, 'list');
    return this.instructions(registry.list());
  }

  /** Overrides the option of the same name. */
  maxIterations(maxIterations: number): this {
    is.check('maxIterations', maxIterations, is.positiveInteger);
    this.#options = { ...this.#options, maxIterations };
    return this;
  }

  /** Asks the model to reason first, for up to `budget` tokens. Once. */
  thinking(options: { readonly budget: number }): this {
    is.checkOptions('thinking()', options, { budget: is.positive }, 'budget');
    return this.#once('thinking', options.budget);
  }

  /** Sets how a reply's reasoning is read, once. With `null` it is dropped. */
  thinkingHandler(handler: ThinkingHandler | null): this {
    if (handler !== null) is.checkFields('thinkingHandler()', handler, { normalize: is.func }, 'normalize');
    return this.#once('thinkingHandler', handler);
  }

  /** Sets a function that chooses the model and the base prompt at the start of each run, once. */
  configure(configure: NonNullable<SingleParts['configure']>): this {
    is.check('configure(): the argument', configure, is.func);
    return this.#once('configure', configure);
  }

  /** Attaches recorders when the agent is built. */
  watch(...recorders: readonly CombinedRecorder[]): this {
    for (const recorder of recorders) {
      checkRecorder(recorder);
      if (this.#recorders.get(recorder.id) !== recorder)
        this.#add(this.#recorders, recorder.id, recorder, 'a recorder with the id');
    }
    return this;
  }

  /** Sets the name by which a viewer calls the application. */
  appName(name: string): this {
    is.check('appName', name, is.text);
    this.#appName = name;
    return this;
  }

  /** Checks the whole definition. The builder can go on to build others. */
  build(): Agent {
    const { id = 'agent', name = 'Agent', groupTranslator } = this.#options;
    const [tools, injections] = [[...this.#tools.values()], [...this.#injections.values()]];
    const parts = { ...this.#single, options: { ...this.#options, id }, tools, injections };
    const describe: Blueprint['describe'] = (slots) => ({ agent: describeAgent(parts, slots) });
    const agent = new Agent({ kind: 'Agent', id, name, groupTranslator, describe }, this.#appName);
    for (const recorder of this.#recorders.values()) agent.attach(recorder);
    return agent;
  }

  #once<Method extends keyof SingleParts>(method: Method, part: SingleParts[Method]): this {
    if (method in this.#single)
      throw invalidArgument(`${method}() was already called on this builder, and can be called only once.`);
    this.#single[method] = part;
    return this;
  }

  #add<T>(all: Map<string, T>, key: string, item: T, what: string): this {
    if (all.has(key)) throw invalidArgument(`Duplicate: the agent already has ${what} '${key}'.`);
    all.set(key, item);
    return this;
  }
}
