// Tools whose arguments are checked by Zod, Valibot, ArkType or any other Standard Schema.

import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { has } from '../check.js';
import { invalidArgument } from '../errors.js';
import type { ArgumentIssue } from '../generated/types.js';
import { isThenable, messageOf } from '../host/values.js';
import type { Tool } from './tool.js';

export function isStandardSchema(value: unknown): value is StandardSchemaV1 {
  return has((value as Partial<StandardSchemaV1> | null | undefined)?.['~standard'], 'validate');
}

/** It throws if the schema has no form in JSON Schema. */
function toJsonSchema(schema: StandardSchemaV1): Record<string, unknown> {
  const { jsonSchema, vendor } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  if (!jsonSchema) throw new TypeError(`this ${vendor} schema cannot give JSON Schema`);
  // Some vendors refuse `$schema`.
  return Object.fromEntries(
    Object.entries(jsonSchema.input({ target: 'draft-07' })).filter(([key]) => key !== '$schema'),
  );
}

export function jsonSchemaOf(toolName: string, schema: StandardSchemaV1): Record<string, unknown> {
  try {
    return toJsonSchema(schema);
  } catch (cause) {
    const advice = 'Pass `jsonSchema` beside `inputSchema`, so that the model can be told of the arguments.';
    throw invalidArgument(`The schema of the tool '${toolName}' has no JSON Schema (${messageOf(cause)}). ${advice}`);
  }
}

/** For a use that can do without. */
export function offeredJsonSchema(schema: StandardSchemaV1): Record<string, unknown> | undefined {
  try {
    return toJsonSchema(schema);
  } catch {
    return undefined;
  }
}

function keysOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
}

/** Such as `a.b[0]`. */
export function pathOf(issue: StandardSchemaV1.Issue): string {
  return keysOf(issue)
    .map((key, at) => (typeof key === 'number' ? `[${key}]` : `${at > 0 ? '.' : ''}${String(key)}`))
    .join('');
}

/** Gives the issues, or hands the schema's output to `accept`. */
export function validateArguments(tool: Tool, args: unknown, accept: (parsed: unknown) => void): unknown {
  const conclude = (result: StandardSchemaV1.Result<unknown>): ArgumentIssue[] | void =>
    result.issues ? Array.from(result.issues, (issue) => issueOf(issue, args)) : accept(result.value);
  const result = (tool.validator as StandardSchemaV1)['~standard'].validate(args);
  return isThenable(result) ? Promise.resolve(result).then(conclude) : conclude(result);
}

function issueOf(
  issue: StandardSchemaV1.Issue & { received?: unknown; actual?: unknown },
  args: unknown,
): ArgumentIssue {
  const { received = issue.actual } = issue;
  // Valibot and ArkType end their messages by quoting the value, which an issue must not carry.
  const quoted = typeof received === 'string' && received !== '' ? issue.message.lastIndexOf(received) : -1;
  const message =
    quoted > 0 ? issue.message.slice(0, quoted).replace(/:? ?\(?(but received|Received|was) $/, '') : issue.message;
  const value = keysOf(issue).reduce(
    (within, key) => (within as Record<PropertyKey, unknown> | null | undefined)?.[key],
    args,
  );
  const got = value === undefined ? 'missing' : value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return { path: pathOf(issue), expected: message, got };
}
