// What the exports map lists, and a program that uses all of it.

import { buildSync } from 'esbuild';
import { expect } from 'vitest';
import { manifest, root, weatherProgram } from './project.js';
import { expectWeatherRun } from './weather-server.js';

export const PEERS = Object.keys(manifest.peerDependencies);

/** The subpaths that are JavaScript. */
export const SUBPATHS = Object.entries(manifest.exports)
  .filter(([, conditions]) => typeof conditions !== 'string')
  .map(([subpath, conditions]) => ({ subpath, name: manifest.name + subpath.slice(1), conditions }));

/** The files of the package, and the other packages, that loading a file loads. */
export function importsOf(file) {
  const { inputs } = buildSync({
    absWorkingDir: root,
    entryPoints: [file],
    bundle: true,
    packages: 'external',
    external: ['*.wasm?module'],
    format: 'esm',
    metafile: true,
    write: false,
  }).metafile;
  const imported = Object.values(inputs).flatMap(({ imports }) => imports.filter(({ external }) => external));
  return { files: Object.keys(inputs), packages: imported.map(({ path }) => path).filter((path) => path[0] !== '.') };
}

/** Those that must load in a project that has installed nothing else. */
export const STANDALONE = SUBPATHS.filter(({ conditions }) => importsOf(conditions.default).packages.length === 0);

/**
 * An ES module that exports `report(baseURL)`, which runs the weather program and says what each subpath gave.
 *
 * @param locate Gives the specifier for a subpath.
 */
export function reportingProgram(locate = ({ name }) => name) {
  const specifiers = Object.fromEntries(STANDALONE.map((subpath) => [subpath.name, locate(subpath)]));
  return `${weatherProgram().replaceAll(/"(agentfootprint-wasm[^"]*)"/g, (_, name) => `"${specifiers[name]}"`)}
    ${STANDALONE.map(({ name }, at) => `import * as entry${at} from '${specifiers[name]}';`).join('\n')}
    const entries = { ${STANDALONE.map(({ name }, at) => `'${name}': entry${at}`).join(', ')} };

    export async function report(baseURL) {
      const tokens = [];
      const run = await askForWeather({ baseURL, show: (token) => tokens.push(token) });
      const main = entries['${manifest.name}'];
      const loaded = Object.keys(entries).filter((name) => Object.keys(entries[name]).length > 0);
      // Tools that turn import into require add a default export of their own.
      const copies = Object.values(entries).flatMap((entry) =>
        Object.keys(entry).filter((name) => name !== 'default' && name in main && entry[name] !== main[name]),
      );
      return { ...run, tokens, loaded, copies };
    }`;
}

/** The agent ran and was recorded, every subpath loaded, and none holds a second copy of the library. */
export function expectReport({ loaded, copies, ...run }) {
  expectWeatherRun(run);
  expect(loaded).toEqual(STANDALONE.map(({ name }) => name));
  expect(copies).toEqual([]);
}
