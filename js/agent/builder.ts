// The builder that collects an agent's definition.

import * as is from '../check.js';
import { defineInstruction } from '../context/factories.js';
import { type CachePolicy, cacheRule, checkInjection, type Injection } from '../context/injection.js';
import { invalidArgument } from '../errors.js';
import { type MessageMiddleware, place, type Placement, type ToolMiddleware } from '../guards/middleware.js';
import type { MemoryDefinition } from '../memory/define.js';
import { memories } from '../memory/registry.js';
import { checkRecorder, type CombinedRecorder } from '../observe/attachments.js';
import type { ThinkingHandler } from '../providers/types.js';
import type { Blueprint } from '../runner/runner.js';
import type { ToolProvider } from '../tools/providers.js';
import { checkTool, type Tool } from '../tools/tool.js';
import { Agent } from './agent.js';
import { type AgentOptions, checkAgentOptions, describeAgent, type SingleParts } from './options.js';
import { checkCanned } from './output-fallback.js';
import { type OutputFallbackOptions, type OutputParser, type OutputSchemaOptions, readContract } from './output.js';
import { checkWindow, type CompactionOptions, summarizeOldest, type WindowStrategy } from './window.js';

/** All that has a say in a turn, by the moment at which it acts. */
export interface ActOptions {
  readonly input?: readonly MessageMiddleware[];
  readonly beforeTool?: readonly ToolMiddleware[];
  readonly afterTool?: readonly ToolMiddleware[];
  readonly window?: WindowStrategy;
  readonly output?: readonly MessageMiddleware[];
}

/** Collects an agent's definition. Every method but `build` returns the builder. */
export class AgentBuilder<Output = unknown> {
  #options: AgentOptions;
  #appName = 'Chatbot';
  readonly #single: SingleParts = {};
  readonly #tools = new Map<string, Tool>();
  readonly #injections = new Map<string, Injection>();
  readonly #memories = new Map<string, MemoryDefinition>();
  readonly #middleware: Placement[] = [];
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

  /** Adds what `defineMemory` made. What memories recall enters the system prompt last, in this order. */
  memory(memory: MemoryDefinition): this {
    is.check('A memory', memory, [(value) => memories.has(value as object), 'made by defineMemory() or defineRAG()']);
    if (memory.timing === 'every-iteration' && this.#options.reactMode === 'classic')
      throw invalidArgument(
        "With the reactMode 'classic' the prompt is composed once, so no memory can be read on every iteration.",
      );
    return this.#add(this.#memories, memory.id, memory, 'a memory with the id');
  }

  /** Adds what `defineRAG` made. */
  rag(retriever: MemoryDefinition): this {
    return this.memory(retriever);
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

  /** Asks for JSON, and checks the answer with `parser`. `runTyped` then gives the parser's output. Once. */
  outputSchema<T>(parser: OutputParser<T>, options: OutputSchemaOptions = {}): AgentBuilder<T> {
    const contract = readContract(parser, options);
    const instruction = defineInstruction({ id: contract.name, prompt: contract.instruction });
    return this.#once('outputSchema', contract).injection(instruction);
  }

  /** Sets what `runTyped` gives when the answer fails the schema, once. */
  outputFallback<T extends Output = Output>(options: OutputFallbackOptions<T>): this {
    is.checkOptions('outputFallback()', options, { fallback: is.func, canned: is.anything }, 'fallback');
    return this.#once('outputFallback', { ...options });
  }

  /** Sets how a long conversation is kept short, once. */
  window(strategy: WindowStrategy): this {
    checkWindow(strategy, this.#options);
    return this.#once('window', strategy);
  }

  /** Short for `window(summarizeOldest(options))`. */
  compaction(options: CompactionOptions): this {
    return this.window(summarizeOldest(options));
  }

  /** Adds middleware for tool calls. `onToolCall` hooks run in order, and `onToolResult` hooks in reverse. */
  toolMiddleware(...middleware: readonly ToolMiddleware[]): this {
    this.#middleware.push(...middleware.flatMap((one) => place('toolMiddleware()', one, 'beforeTool', 'afterTool')));
    return this;
  }

  /** Adds middleware for the user's message and the final answer. The answer then no longer streams. */
  messageMiddleware(...middleware: readonly MessageMiddleware[]): this {
    this.#middleware.push(...middleware.flatMap((one) => place('messageMiddleware()', one, 'input', 'output')));
    return this;
  }

  /** Adds middleware for single moments, and a window. Once. */
  act(options: ActOptions): this {
    const list = is.listOf(is.object);
    is.checkOptions('act()', options, {
      input: list,
      beforeTool: list,
      afterTool: list,
      window: is.object,
      output: list,
    });
    const { input = [], beforeTool = [], afterTool = [], output = [], window } = options;
    for (const one of beforeTool) place('act(): `beforeTool`', one, 'beforeTool');
    for (const one of afterTool) place('act(): `afterTool`', one, 'afterTool');
    const messages = [
      ...input.flatMap((one) => place('act(): `input`', one, 'input')),
      ...output.flatMap((one) => place('act(): `output`', one, 'output')),
    ];
    this.#once('act', true).#middleware.push(...messages);
    // A tool middleware's other hook is a guard too, so it is not left out.
    this.toolMiddleware(...new Set([...beforeTool, ...afterTool]));
    return window ? this.window(window) : this;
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
  build(): Agent<Output> {
    const { id: givenId, id = 'agent', name = 'Agent', groupTranslator } = this.#options;
    const { outputSchema, outputFallback } = this.#single;
    if (outputFallback && !outputSchema) throw invalidArgument('outputFallback() needs an outputSchema().');
    if (outputFallback && outputSchema) checkCanned(outputSchema.parser, outputFallback);
    const [tools, injections] = [[...this.#tools.values()], [...this.#injections.values()]];
    const parts = {
      ...this.#single,
      options: { ...this.#options, id },
      tools,
      injections,
      memories: [...this.#memories.values()],
      middleware: [...this.#middleware],
    };
    const describe: Blueprint['describe'] = (slots) => ({ agent: describeAgent(parts, slots) });
    const agent = new Agent<Output>(
      { kind: 'Agent', id, givenId, name, groupTranslator, describe },
      this.#appName,
      parts,
    );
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
