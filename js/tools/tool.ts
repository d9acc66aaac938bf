// Tools: what a model can ask a program to do.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import * as is from '../check.js';
import type { Capability, CredentialNeed, LLMMessage, ResultCeiling, ToolDefinition } from '../generated/types.js';
import { toolCapabilities } from '../guards/permissions.js';
import type { Slots } from '../host/slots.js';
import type { LLMToolSchema } from '../providers/types.js';
import { Catalog, type RunnerLike } from '../runner/catalog.js';
import { isStandardSchema, jsonSchemaOf } from './standard-schema.js';
import type { ToolExecutionContext } from './tool-context.js';

/** What a `checkIn` rule is told beside the arguments. */
export interface CheckInContext {
  /** Counts model calls from 1. */
  readonly iteration: number;
  /** The id of the call. */
  readonly toolCallId: string;
  /** The conversation so far. */
  readonly history: readonly LLMMessage[];
}

/** What a tool may declare beside its schema. */
export interface ToolTraits<Args = never> {
  /** When a person must consent to a call. A rule that throws, or gives nothing, counts as true. */
  readonly checkIn?: 'always' | ((args: Args, context: CheckInContext) => boolean | Promise<boolean>);
  /** A credential to fetch before each call, which `execute` gets as `context.credential`. */
  readonly needs?: CredentialNeed;
  /** Calling it twice does no more than calling it once, so a durable run may repeat an interrupted call. */
  readonly idempotent?: boolean;
  /** What the tool touches. A permission checker is asked about those that it governs. */
  readonly capabilities?: readonly Exclude<Capability, 'tool_call' | 'skill_read'>[];
  /** A longer result is replaced by a refusal that tells the model how to ask for less. */
  readonly resultCeiling?: ResultCeiling;
  /** A call counts as repeated when its arguments are, whatever the result. */
  readonly repeatedWhen?: 'arguments';
}

/** A tool. `defineTool` makes one, and a hand-written object will do too. */
export interface Tool<Args = never, Result = unknown> extends ToolTraits<Args> {
  /** The name, description and JSON Schema that the model is shown. */
  readonly schema: LLMToolSchema;
  /** What it returns goes to the model, as JSON unless it is a string. So does the message of what it throws. */
  execute(args: Args, context: ToolExecutionContext): Result | Promise<Result>;
  /** Checks the arguments in place of the JSON Schema. `execute` gets its output. */
  readonly validator?: StandardSchemaV1;
  /** Where the tool came from, such as the name of a server. */
  readonly source?: string;
}

/** What `defineTool` takes. */
export interface DefineToolOptions<Args, Result, Schema = Readonly<Record<string, unknown>>> extends ToolTraits<Args> {
  /** What the model calls it by. Every major vendor accepts 1 to 64 letters, digits, `_` or `-`. */
  readonly name: string;
  /** Tells the model when to use the tool. */
  readonly description: string;
  /** JSON Schema, or a Standard Schema such as Zod's. An object with no properties by default. */
  readonly inputSchema?: Schema;
  /** What the model is shown, for a Standard Schema that cannot give JSON Schema itself. */
  readonly jsonSchema?: Readonly<Record<string, unknown>>;
  /** Asks the vendor to hold the model's arguments to the schema, which must then meet the vendor's rules. */
  readonly strict?: boolean;
  /** What it returns goes to the model, as JSON unless it is a string. So does the message of what it throws. */
  readonly execute: (args: Args, context: ToolExecutionContext) => Result | Promise<Result>;
}

const TRAIT_RULES = /* @__PURE__ */ ((): is.Rules<ToolTraits> => ({
  checkIn: is.either(is.oneOf('always'), is.func),
  needs: is.object,
  idempotent: is.boolean,
  capabilities: toolCapabilities,
  resultCeiling: is.object,
  repeatedWhen: is.oneOf('arguments'),
}))();

/** Defines a tool. With a Standard Schema, the type of `execute`'s arguments is inferred. */
export function defineTool<Schema extends StandardSchemaV1, Result = unknown>(
  options: DefineToolOptions<StandardSchemaV1.InferOutput<Schema>, Result, Schema> & { readonly inputSchema: Schema },
): Tool<StandardSchemaV1.InferOutput<Schema>, Result>;
export function defineTool<Args = Record<string, unknown>, Result = unknown>(
  options: DefineToolOptions<Args, Result>,
): Tool<Args, Result>;
export function defineTool(options: DefineToolOptions<never, unknown, object>): Tool {
  const schemaRule: is.Rule = [
    (value) => is.isObject(value) || isStandardSchema(value),
    'a JSON Schema or a Standard Schema',
  ];
  const rules = {
    ...TRAIT_RULES,
    name: is.text,
    description: is.string,
    inputSchema: schemaRule,
    jsonSchema: is.object,
    strict: is.boolean,
    execute: is.func,
  };
  is.checkOptions('defineTool()', options, rules, 'name', 'description', 'execute');
  const { name, description, inputSchema = { type: 'object', properties: {} }, jsonSchema, strict, ...rest } = options;
  const shown = { name, description, ...(strict && { strict }) };
  const tool: Tool = isStandardSchema(inputSchema)
    ? {
        ...rest,
        schema: { ...shown, inputSchema: jsonSchema ?? jsonSchemaOf(name, inputSchema) },
        validator: inputSchema,
      }
    : { ...rest, schema: { ...shown, inputSchema: inputSchema as LLMToolSchema['inputSchema'] } };
  if (jsonSchema && !tool.validator)
    throw is.unsupported('A tool without a Standard Schema', 'jsonSchema', 'Pass it as `inputSchema`.');
  checkTool(tool);
  return tool;
}

/** Throws unless every major vendor accepts the name: 1 to 64 letters, digits, `_` or `-`. */
export function assertValidToolName(name: unknown): asserts name is string {
  const isValid = (value: unknown): boolean => typeof value === 'string' && /^[\w-]{1,64}$/.test(value);
  is.check(`The tool name${typeof name === 'string' ? ` '${name}'` : ''}`, name, [
    isValid,
    '1 to 64 letters, digits, _ or -',
  ]);
}

export function checkTool(tool: Tool): void {
  is.checkFields('A tool', tool, { schema: is.object }, 'schema');
  is.checkFields(
    "A tool's schema",
    tool.schema,
    { name: is.text, description: is.string, inputSchema: is.object, strict: is.boolean },
    'name',
  );
  const where = `The tool '${tool.schema.name}'`;
  is.checkFields(
    where,
    tool,
    { ...TRAIT_RULES, execute: is.func, source: is.string, validator: [isStandardSchema, 'a Standard Schema'] },
    'execute',
  );
  if (isStandardSchema(tool.schema.inputSchema) && 'parse' in tool.schema.inputSchema) {
    throw is.unsupported(
      where,
      'schema.inputSchema',
      'It must be JSON Schema there; pass a Standard Schema to defineTool().',
    );
  }
  if (Object.values(tool.schema.inputSchema ?? {}).some(isStandardSchema)) {
    throw is.unsupported(
      where,
      'inputSchema',
      'It is a plain object of schemas; wrap it in one, as with z.object({ … }).',
    );
  }
  if ('strict' in tool) throw is.unsupported(where, 'strict', 'Put it in the `schema`, or pass it to defineTool().');
  if (tool.needs) {
    const rules = { credential: is.text, scopes: is.listOf(is.text), mode: is.oneOf('machine', 'user') };
    is.checkOptions(`${where}'s needs`, tool.needs, rules, 'credential');
  }
  if (tool.resultCeiling) {
    is.checkOptions(
      `${where}'s resultCeiling`,
      tool.resultCeiling,
      { maxChars: is.positiveInteger, narrowBy: is.listOf(is.text) },
      'maxChars',
    );
  }
}

/** The runner behind the `execute` of each tool that `asTool` made. A wrapper has another `execute`, and so is called. */
export const delegates = new WeakMap<object, RunnerLike>();

export function describeTool(tool: Tool, slots: Slots): ToolDefinition {
  checkTool(tool);
  const { name, description = '', inputSchema = {} } = tool.schema;
  const { resultCeiling: ceiling, checkIn } = tool;
  const delegate = delegates.get((tool as { execute: object }).execute);
  return {
    name,
    description,
    inputSchema: is.toJson(`The inputSchema of '${name}'`, inputSchema),
    slot: slots.add(tool),
    runner: delegate && slots instanceof Catalog ? slots.placeOf(delegate) : undefined,
    hostValidates: tool.validator !== undefined,
    resultCeiling: ceiling && { maxChars: ceiling.maxChars, narrowBy: ceiling.narrowBy?.slice() },
    repeatsOnArguments: tool.repeatedWhen === 'arguments',
    isIdempotent: tool.idempotent === true,
    isStrict: tool.schema.strict === true,
    source: tool.source,
    capabilities: tool.capabilities?.slice(),
    needs: tool.needs && { ...tool.needs },
    checkIn: typeof checkIn === 'function' ? { when: slots.add(asRule(checkIn)) } : checkIn,
  };
}

function asRule(
  checkIn: Exclude<Tool['checkIn'], string | undefined>,
): (told: CheckInContext & { args: never }) => Promise<boolean> {
  return async ({ args, ...context }) => Boolean((await checkIn(args, context)) ?? true);
}

/** What the model gets in place of a result that is longer than `maxToolResultChars`. */
export interface TruncatedToolResult {
  /** Marks the result as cut. */
  readonly truncated: true;
  /** Tells the model why. */
  readonly reason: string;
  /** As much of the start as fits. */
  readonly head?: string;
}

/** Whether `stream.tool_end`'s result was cut by `maxToolResultChars`. */
export function isTruncatedToolResult(value: unknown): value is TruncatedToolResult {
  return is.isObject(value) && value.truncated === true && typeof value.reason === 'string';
}
