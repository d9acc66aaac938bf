// Valid arguments with one thing wrong, in every place: each argument, option, item and callback's result.

import { ProviderError } from 'agentfootprint-wasm';

/** What a throwing getter throws. It may come back as it is. */
export const OWN = new Error('A getter threw.');
const refuse = () => {
  throw OWN;
};
const HALF = '\ud83d';
const withField = (object, key, descriptor) =>
  Object.defineProperty(Array.isArray(object) ? [...object] : { ...object }, key, { enumerable: true, ...descriptor });

function cyclic(value) {
  value[Array.isArray(value) ? 0 : 'self'] = value;
  return value;
}

const transferred = (buffer) => (structuredClone(buffer, { transfer: [buffer] }), buffer);
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);

/** Each takes the place of a valid value. */
const STRANGERS = {
  undefined: undefined,
  null: null,
  true: true,
  NaN: NaN,
  Infinity: Infinity,
  0: 0,
  '-1': -1,
  '0.5': 0.5,
  '2 ** 64': 2 ** 64,
  'a BigInt': 1n,
  'a symbol': Symbol('stranger'),
  'an empty string': '',
  'a lone surrogate': HALF,
  "'__proto__'": '__proto__',
  'a function': () => {},
  'a transferred buffer': transferred(new ArrayBuffer(1)),
  'an object with no JSON': { toJSON() {} },
  'an array with a hole': new Array(1),
  'a cyclic array': cyclic([]),
  'an object without a prototype': Object.create(null),
  'a cyclic object': cyclic({}),
  'an object with a BigInt': { big: 1n },
  'a deep object': nested(200),
  'an object with a throwing getter': withField({}, 'stranger', { get: refuse }),
  'an object that throws at any reading': new Proxy(
    {},
    { get: refuse, has: refuse, ownKeys: refuse, getPrototypeOf: refuse },
  ),
};

const THROWN = ['undefined', 'null', 'a BigInt', 'a symbol', 'a lone surrogate', 'an object without a prototype']
  .concat('a cyclic object', 'an object that throws at any reading')
  .map((name) => [name, STRANGERS[name]]);

THROWN.push(
  ['an object whose every field is a symbol', new Proxy({}, { get: () => STRANGERS['a symbol'] })],
  ['a frozen error of ours', Object.freeze(new ProviderError('ERR_PROVIDER', 'Frozen.'))],
);

const CALL = '()';
const wholes = new WeakSet();

/** Marks a value that is replaced, but not taken apart. */
export const whole = (value) => (wholes.add(value), value);

const isPlain = (value) =>
  !wholes.has(value) && (Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype));

/** A copy in which `change` is applied at the path. */
function changed(value, [step, ...rest], change) {
  if (step === undefined) return change(value);
  if (step !== CALL) return withField(value, step, { value: changed(value?.[step], rest, change), writable: true });
  return (...args) => {
    const result = value(...args);
    return result instanceof Promise ? result.then((r) => changed(r, rest, change)) : changed(result, rest, change);
  };
}

/** A copy whose callbacks note what they return in `results`. */
export function spied(value, results) {
  if (isPlain(value)) {
    const entries = Object.entries(value).map(([key, item]) => [key, spied(item, results)]);
    // A value without callbacks keeps its identity.
    if (entries.every(([key, item]) => Object.is(item, value[key]))) return value;
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  if (typeof value !== 'function' || wholes.has(value)) return value;
  return changed(value, [CALL], (result) => (results.has(value) || results.set(value, result), result));
}

/** Every place in `value`, with what is there. */
export function* placesIn(value, results, depth, path = []) {
  if (path.length > 0) yield { path, valid: value };
  if (depth === 0) return;
  if (results.has(value)) yield* placesIn(results.get(value), results, depth - 1, [...path, CALL]);
  if (!isPlain(value)) return;
  for (const key of Object.keys(value).slice(0, Array.isArray(value) ? 3 : Infinity))
    yield* placesIn(value[key], results, depth - 1, [...path, key]);
}

export const withUnknownOption = (args, path) => changed(args, [...path, 'unknownOption'], () => 1);

/** The arguments with each wrong thing at that place: `[description, arguments, what a callback throws]`. */
export function* mutationsAt(args, { path, valid }) {
  const at = (change) => changed(args, path, change);
  const key = path.at(-1);
  for (const [name, stranger] of Object.entries(STRANGERS)) {
    // A delay of that length is valid, and never ends.
    if (stranger !== 2 ** 64 || !/(thinking|delay)Ms/i.test(path.join())) yield [name, at(() => stranger)];
  }
  // One that throws later passes the check, and must not be read again within wasm.
  for (const readings of path.length === 1 || key === CALL ? [] : valid === undefined ? [0] : [0, 1]) {
    let left = readings;
    const withGetter = (owner) => withField(owner, key, { get: () => (left-- > 0 ? owner[key] : refuse()) });
    yield [`a getter that throws at reading ${readings + 1}`, changed(args, path.slice(0, -1), withGetter)];
  }
  if (typeof valid === 'string') yield ['ending in a lone surrogate', at((text) => text + HALF)];
  if (isPlain(valid) && !Array.isArray(valid)) {
    yield ['given a __proto__ key', at((own) => withField(own, '__proto__', { value: { polluted: true } }))];
    yield ['given a lone surrogate as a key', at((own) => withField(own, HALF, { value: HALF }))];
    yield ['given a BigInt', at((own) => withField(own, 'stranger', { value: 1n }))];
    yield ['given a cycle', at((own) => cyclic({ ...own }))];
  }
  if (typeof valid !== 'function') return;
  for (const [name, thrown] of THROWN) {
    const thrower = () => {
      throw thrown;
    };
    yield [`throwing ${name}`, at(() => thrower), { thrown }];
  }
}
