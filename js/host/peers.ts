// Loading an optional package that the user installs.

import { invalidArgument } from '../errors.js';

/** The name is a variable, so that a bundler does not look for a package that only one option needs. */
export async function importPeer<T>(name: string, user: string): Promise<T> {
  try {
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)) as T;
  } catch (cause) {
    throw Object.assign(invalidArgument(`${user} needs ${name}: npm install ${name}`), { cause });
  }
}
