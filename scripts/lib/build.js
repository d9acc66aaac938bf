// Rust to wasm. An edit to this file compiles everything again, so the JavaScript is packaged elsewhere.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { writePackage, writeTrapPackage } from './package.js';
import { root, run } from './shell.js';

/** More inlining gains no speed, compresses worse, and leaves large functions that engines are slow to compile. */
const NO_INLINING = '--skip-pass=inlining-optimizing';

const rustflags = (...flags) => ['--config', `target.wasm32-unknown-unknown.rustflags=${JSON.stringify(flags)}`];

/** A fifth smaller than the default and as much quicker to warm up, for a twentieth of the warm speed. */
const LESS_INLINING = rustflags('-Cllvm-args=-inline-threshold=60', '-Cllvm-args=-inlinehint-threshold=250');

/** Panic messages name source files, and must not name the folders of whoever built the package. */
const NO_HOME_PATHS = rustflags(
  `--remap-path-prefix=${join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'registry/src')}=`,
);

/** These passes make the file smaller and its compressed form larger. */
const BAD_FOR_GZIP = ['reorder-functions', 'merge-similar-functions', 'local-cse', 'code-folding'];
const SMALL = {
  profile: ['--profile', 'small'],
  optimize: ['-Oz', NO_INLINING, ...BAD_FOR_GZIP.map((pass) => `--skip-pass=${pass}`)],
};
const BUILDS = {
  embedded: { profile: ['--release'], cargo: LESS_INLINING, optimize: ['-O2', NO_INLINING] },
  core: { ...SMALL, cargo: ['--features', 'agents-only'] },
  full: SMALL,
  trap: { profile: ['--dev'], cargo: ['--features', 'test-trap'] },
};

const RUST_INPUTS = ['src', 'Cargo.toml', 'Cargo.lock', '.cargo', 'scripts/lib/build.js'];

/** Builds the package into `pkg/`. With `profiling`, the wasm keeps its function names. */
export async function buildPackage({ profiling = false } = {}) {
  for (const name of ['embedded', 'core', 'full']) await buildWasm(name, profiling);
  await writePackage();
}

/** Builds `target/trap-build/`: the package, with a function that traps. */
export async function buildTrapPackage() {
  await buildWasm('trap');
  await writeTrapPackage();
}

/** Fills `js/generated/wasm/<name>/`, unless it was built from the same source. */
async function buildWasm(name, profiling = false) {
  const { profile, cargo = [], optimize } = BUILDS[name];
  const out = join(root, 'js/generated/wasm', name);
  const [stampFile, stamp] = [join(out, 'stamp'), `${hashOf(RUST_INPUTS)} ${profiling}`];
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;

  mkdirSync(out, { recursive: true });
  const options = [
    '--target',
    'web',
    '--mode',
    'no-install',
    '--no-pack',
    '--no-opt',
    '--out-dir',
    out,
    '--out-name',
    'core',
  ];
  run('wasm-pack', ['--quiet', 'build', ...profile, ...options, '--', '--locked', ...NO_HOME_PATHS, ...cargo]);
  const wasm = join(out, 'core_bg.wasm');
  if (optimize)
    run('wasm-opt', [...optimize, profiling ? '--debuginfo' : '--strip-debug', '--strip-producers', wasm, '-o', wasm]);
  writeFileSync(stampFile, stamp);
}

function hashOf(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    if (!statSync(join(root, path)).isDirectory()) hash.update(path).update(readFileSync(join(root, path)));
    else for (const name of readdirSync(join(root, path)).sort()) add(join(path, name));
  };
  paths.forEach(add);
  return hash.digest('hex');
}
