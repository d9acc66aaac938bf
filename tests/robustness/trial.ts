// Tries one row of a table with every mutation, and says what went wrong.

import { AgentFootprintError, narrative } from 'agentfootprint-wasm';
import { mutationsAt, OWN, placesIn, spied, withUnknownOption } from './mutations.js';

/** Valid arguments by name, a use of them that reaches what they affect, and how deep to take them apart. */
export type Row = [args: object, use: (...args) => unknown, depth?: number];

const HUNG = Symbol('hung');
const WATCHDOG_MS = 20_000;

async function attempt(use, args): Promise<{ error: unknown } | undefined> {
  let watchdog;
  try {
    const result = use(...Object.values(args));
    if (!(result instanceof Promise)) return undefined;
    await Promise.race([result, new Promise((_, fail) => (watchdog = setTimeout(fail, WATCHDOG_MS, HUNG)))]);
  } catch (error) {
    return { error };
  } finally {
    clearTimeout(watchdog);
  }
}

/** Whether the message quotes a field, or has a name from the path in whichever case and number. */
function names(message: string, path: string[]): boolean {
  const words = path
    .filter((step) => /^\D\w/.test(step))
    .map((step) => step.replace(/(?<=ch)es$|s$|\d$/, '').toLowerCase());
  return /`\w+`/.test(message) || words.some((word) => message.replaceAll(' ', '').toLowerCase().includes(word));
}

function faultIn(error, path: string[], own?: { thrown: unknown }): string | undefined {
  if (error === HUNG) return 'hangs';
  if (error === OWN || (own && error === own.thrown)) return undefined;
  if (!(error instanceof AgentFootprintError))
    return `untyped ${error?.stack?.split('\n', 2).join('') ?? typeof error}`;
  if (error.code === 'ERR_INSTANCE_LOST') return error.message;
  return error.code === 'ERR_INVALID_ARGUMENT' && !names(error.message, path) ? `unnamed: ${error.message}` : undefined;
}

/** The options that the row leaves out. The refusal of an unknown option lists them all, so a new one is tried too. */
async function otherOptions([args, use]: Row, { path, valid }) {
  if (valid?.constructor !== Object) return [];
  const { error } = (await attempt(use, withUnknownOption(args, path))) ?? {};
  const options = /`unknownOption`\. It takes: ([\w, ]+)\./.exec(error?.message)?.[1].split(', ') ?? [];
  return options.filter((option) => !(option in valid)).map((option) => ({ path: [...path, option] }));
}

const prototypes = () => [Object, Array, Function].map(({ prototype }) => Reflect.ownKeys(prototype).length).join();

/** One line for each place and kind of fault. */
export async function faultsOf(row: Row): Promise<string[]> {
  const [[args, use, depth = 8], results, faults, clean] = [row, new Map(), new Map(), prototypes()];
  await use(...Object.values(spied(args, results)));
  const places = [...placesIn(args, results, depth)];
  for (const place of [...places]) places.push(...(await otherOptions(row, place)));
  // It cannot be read after a trap, even one whose error was swallowed.
  const canary = narrative();

  for (const place of places) {
    for (const [what, mutated, own] of mutationsAt(args, place)) {
      const failure = await attempt(use, mutated);
      const fault =
        prototypes() === clean ? failure && faultIn(failure.error, place.path, own) : 'pollutes a prototype';
      const where = place.path.join('.');
      const kind = `${where} ${fault?.split(/[ :]/)[0]}`;
      if (fault && !faults.has(kind)) faults.set(kind, `${where} is ${what}: ${fault}`);
    }
  }
  canary.getEntries();
  // The next call works.
  await use(...Object.values(args));
  return [...faults.values()];
}
