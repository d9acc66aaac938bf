// Typed output: an answer as a value that the user's parser has accepted.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { OutputDefinition, OutputStrategy } from '../generated/types.js';
import { OutputSchemaError } from '../guards/errors.js';
import type { Slots } from '../host/slots.js';
import { ignore, isThenable, messageOf } from '../host/values.js';
import { isStandardSchema, offeredJsonSchema, pathOf } from '../tools/standard-schema.js';
import { instance } from '../wasm/instance.js';

type JsonSchema = Readonly<Record<string, unknown>>;

/** A Standard Schema such as Zod's, or an object whose `parse` gives the value or throws. */
export type OutputParser<T = unknown> =
  | StandardSchemaV1<unknown, T>
  | {
      /** Checks the answer's JSON, and gives the value or throws. */
      parse(value: unknown): T;
      /** Tells the model what the answer should hold. */
      readonly description?: string;
      /** The JSON Schema that the model is shown. */
      toJsonSchema?(): JsonSchema;
    };

/** What `outputSchema` takes beside the parser. */
export interface OutputSchemaOptions {
  /** The id of the instruction that asks for JSON. `output-schema` by default. */
  readonly name?: string;
  /** Replaces that instruction's text. */
  readonly instruction?: string;
  /** How often the model is shown its fault and asked again, from 0, the default, to 10. */
  readonly retries?: number;
  /** `instruct` by default. The others need JSON Schema, and a provider that can. */
  readonly strategy?: OutputStrategy;
  /** What the model is shown, for a parser that cannot give JSON Schema itself. */
  readonly jsonSchema?: JsonSchema;
}

/** What `outputFallback` takes. Both values must pass the schema. */
export interface OutputFallbackOptions<T = unknown> {
  /** Makes the value when the answer, `raw`, fails the schema. */
  readonly fallback: (error: OutputSchemaError, raw: string) => T | Promise<T>;
  /** Used if the fallback fails too. */
  readonly canned?: T;
}

export interface OutputContract extends Required<Omit<OutputSchemaOptions, 'jsonSchema'>> {
  readonly parser: OutputParser;
  readonly jsonSchema: string | undefined;
}

const parserRule: is.Rule = [
  (value) => isStandardSchema(value) || is.has(value, 'parse'),
  'a Standard Schema, or an object with a parse method',
];

export function readContract(parser: OutputParser, options: OutputSchemaOptions): OutputContract {
  is.check('outputSchema(): the parser', parser, parserRule);
  is.checkOptions('outputSchema()', options, {
    name: is.text,
    instruction: is.text,
    retries: [(value) => is.count[0](value) && (value as number) <= 10, 'a whole number up to 10'],
    strategy: is.oneOf('instruct', 'tool-forced', 'native'),
    jsonSchema: is.object,
  });
  const { name = 'output-schema', retries = 0, strategy = 'instruct' } = options;
  const own = parser as { readonly description?: unknown; toJsonSchema?(): JsonSchema };
  const schema = options.jsonSchema ?? (isStandardSchema(parser) ? offeredJsonSchema(parser) : own.toJsonSchema?.());
  const jsonSchema = schema && is.toJson("The output's JSON Schema", schema);
  const { instruction = instructionFor(strategy, own.description, jsonSchema) } = options;
  return { parser, name, instruction, retries, strategy, jsonSchema };
}

function instructionFor(strategy: OutputStrategy, description: unknown, jsonSchema: string | undefined): string {
  const lines = [
    strategy === 'tool-forced'
      ? 'Give your final answer as the JSON arguments of the one tool.'
      : 'Give your final answer as JSON only, with no prose and no code fence.',
    typeof description === 'string' && `Its form: ${description}`,
    strategy !== 'tool-forced' && jsonSchema !== undefined && `It must match this JSON Schema: ${jsonSchema}`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** The parser's output, or a promise of it. It throws, or rejects, if the parser refuses the value. */
export function validate(parser: OutputParser, value: unknown): unknown {
  if (!isStandardSchema(parser)) return parser.parse(value);
  const conclude = (result: StandardSchemaV1.Result<unknown>): unknown => {
    if (!result.issues) return result.value;
    const lines = Array.from(result.issues, (issue) => [pathOf(issue), issue.message].filter(Boolean).join(': '));
    throw Object.assign(new TypeError(lines.slice(0, 10).join('; ')), { issues: result.issues });
  };
  const result = parser['~standard'].validate(value);
  return isThenable(result) ? Promise.resolve(result).then(conclude) : conclude(result);
}

/** The value of an answer, or a promise of it if the parser is asynchronous. */
export function parseAnswer(raw: string, parser: OutputParser): unknown {
  is.check('The answer to parse', raw, is.string);
  const refuse = (stage: OutputSchemaError['stage'], message: string, cause: unknown): never => {
    throw Object.assign(new OutputSchemaError('ERR_OUTPUT_SCHEMA', message, { cause }), { rawOutput: raw, stage });
  };
  const invalid = (cause: unknown): never =>
    refuse('schema-validate', `The answer fails the output schema: ${messageOf(cause)}`, cause);
  const { json, error = '' } = instance().call((exports) => exports.jsonIn(raw) as { json?: string; error?: string });
  if (json === undefined) return refuse('json-parse', error, new SyntaxError(error));
  try {
    const value = validate(parser, JSON.parse(json));
    return isThenable(value) ? value.then(undefined, invalid) : value;
  } catch (cause) {
    return invalid(cause);
  }
}

/** Reads an answer as JSON, also from a code fence, and has the parser check it. It throws `OutputSchemaError`. */
export function applyOutputSchema<T>(raw: string, parser: OutputParser<T>): T {
  is.check('applyOutputSchema(): the parser', parser, parserRule);
  const value = parseAnswer(raw, parser);
  if (!isThenable(value)) return value as T;
  value.then(undefined, ignore);
  throw invalidArgument('The output schema is asynchronous. Use runTyped() or parseOutputAsync().');
}

export function describeOutput(
  contract: OutputContract,
  fallback: OutputFallbackOptions | undefined,
  slots: Slots,
): OutputDefinition {
  const { parser, retries, strategy, jsonSchema } = contract;
  if (strategy !== 'instruct' && jsonSchema === undefined) {
    throw invalidArgument(`The output strategy '${strategy}' needs \`jsonSchema\`, since the parser gives none.`);
  }
  async function check(json: string): Promise<{ error: string; path?: string } | void> {
    try {
      await validate(parser, JSON.parse(json));
    } catch (thrown) {
      const issue = (thrown as { issues?: StandardSchemaV1.Issue[] } | null | undefined)?.issues?.[0];
      return { error: messageOf(thrown), path: (issue && pathOf(issue)) || undefined };
    }
  }
  return { check: slots.add(check), retries, strategy, jsonSchema, hasFallback: fallback !== undefined };
}
