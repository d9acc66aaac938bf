// Checking what users pass in, so that a mistake is named where it is made.

import { branded, invalidArgument } from './errors.js';

/** A test, the words for what passes it, and those for a value that fails, where its kind would not say why. */
export type Rule = readonly [
  test: (value: unknown) => boolean,
  expected: string,
  fault?: (value: unknown) => string | undefined,
];

/** One rule for each option of `T`. */
export type Rules<T> = { readonly [Key in keyof T]-?: Rule };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const MAX_WHOLE = 2 ** 31 - 1;

export const anything: Rule = [() => true, 'anything'];
export const string: Rule = [(value) => typeof value === 'string', 'a string'];
export const text: Rule = [(value) => typeof value === 'string' && value.trim() !== '', 'a non-blank string'];
export const boolean: Rule = [(value) => typeof value === 'boolean', 'a boolean'];
export const func: Rule = [(value) => typeof value === 'function', 'a function'];
export const object: Rule = [isObject, 'an object'];
export const anyNumber: Rule = [(value) => typeof value === 'number', 'a number'];
export const finite: Rule = [Number.isFinite, 'a finite number'];
export const positive: Rule = [(value) => Number.isFinite(value) && (value as number) > 0, 'a finite number above 0'];
export const count: Rule = [(value) => isWhole(value, 0), 'a whole number'];
export const positiveInteger: Rule = [(value) => isWhole(value, 1), 'a positive integer'];
export const regExp: Rule = [(value) => Object.prototype.toString.call(value) === '[object RegExp]', 'a RegExp'];
export const strings: Rule = [
  (value) => isObject(value) && !has(value, 'get') && Object.values(value).every(string[0]),
  'a plain object of strings',
];
export const abortSignal: Rule = [(value) => has(value, 'addEventListener'), 'an AbortSignal'];

/** Half of a surrogate pair has no form in UTF-8, so two such strings could become the same. */
export const wellFormed: Rule = [
  (value) => typeof value === 'string' && !/\p{Surrogate}/u.test(value),
  'a string',
  (value) => (typeof value === 'string' ? 'one with half of a surrogate pair' : undefined),
];
export const IDENTITY_RULES = { tenant: wellFormed, principal: wellFormed, conversationId: wellFormed };

function isWhole(value: unknown, least: number): boolean {
  return Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_WHOLE;
}

/** Whether `value` has a method of that name. */
export function has(value: unknown, method: string): boolean {
  return typeof (value as Record<string, unknown> | null | undefined)?.[method] === 'function';
}

export function oneOf(...words: readonly string[]): Rule {
  return [(value) => words.includes(value as string), `one of '${words.join("', '")}'`];
}

export function listOf([test, expected]: Rule): Rule {
  return [
    (value) => Array.isArray(value) && Array.from(value).every(test),
    `an array in which each item is ${expected}`,
  ];
}

export function either(first: Rule, second: Rule): Rule {
  return [(value) => first[0](value) || second[0](value), `${first[1]} or ${second[1]}`];
}

/** Names a value's kind. It never quotes a string, which could be a key. */
export function describe(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'number' || typeof value === 'boolean')
    return String(value);
  if (typeof value === 'string') return value.trim() === '' ? 'a blank string' : 'a string';
  if (Array.isArray(value)) return 'an array';
  if (has(value, 'then')) return 'a promise';
  if (has(value, 'build')) return 'a builder (call its build())';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

export function check(what: string, value: unknown, [test, expected, fault]: Rule): void {
  if (!test(value)) throw invalidArgument(`${what} must be ${expected}, but is ${fault?.(value) ?? describe(value)}.`);
}

/** Checks the named fields, of which only `required` must be there, and allows any others. */
export function checkFields(
  where: string,
  value: unknown,
  rules: Readonly<Record<string, Rule>>,
  ...required: string[]
): void {
  check(where, value, object);
  for (const key in rules) {
    const field = (value as Record<string, unknown>)[key];
    const rule = rules[key] as Rule;
    if (field === undefined ? required.includes(key) : !rule[0](field)) check(`${where}: \`${key}\``, field, rule);
  }
}

/** As `checkFields`, but an option that has no rule is refused by name, since it would be ignored. */
export function checkOptions<T extends object>(
  where: string,
  options: T,
  rules: Rules<T>,
  ...required: (keyof T & string)[]
): void {
  checkFields(where, options, rules, ...required);
  for (const key of Object.keys(options)) {
    if (!Object.hasOwn(rules, key) && options[key as keyof T] !== undefined) {
      throw unsupported(where, key, `It takes: ${Object.keys(rules).join(', ')}.`);
    }
  }
}

export function unsupported(where: string, option: string, advice = ''): Error {
  return branded(TypeError, 'ERR_UNSUPPORTED_OPTION', `${where} does not support \`${option}\`. ${advice}`.trim());
}

/** `JSON.stringify`, with an error that names the argument. */
export function toJson(what: string, value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null';
  } catch (cause) {
    throw Object.assign(invalidArgument(`${what} cannot be written as JSON: ${String(cause).split('\n')[0]}`), {
      cause,
    });
  }
}
