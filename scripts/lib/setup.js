// Installs what a build or a test needs and is not there yet. Tools are cached outside the checkout.

import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { output, prependPath, root, run, which } from './shell.js';

const CONDA_RUST = '1.96.0';
const OLDEST_RUST_MINOR = 90;
const TARGET = 'wasm32-unknown-unknown';
export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'agentfootprint-wasm');

export function installPackages(folder = root) {
  const [lockfile, installed] = [join(folder, 'package-lock.json'), join(folder, 'node_modules/.package-lock.json')];
  if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(lockfile).mtimeMs - 1000) {
    run('npm', ['ci', '--ignore-scripts', '--include=dev', '--loglevel=error', '--no-dry-run'], { cwd: folder });
  }
  prependPath(join(folder, 'node_modules/.bin'));
}

function canTargetWasm() {
  const minor = Number(output('rustc', ['--version'])?.split('.')[1]);
  return (
    minor >= OLDEST_RUST_MINOR && existsSync(output('rustc', ['--print', 'target-libdir', '--target', TARGET]) ?? '')
  );
}

/** Puts Rust with the wasm target, wasm-pack and the matching wasm-bindgen on the PATH. */
export function installToolchain() {
  const toolchain = join(cache, 'toolchain');
  if (!canTargetWasm()) prependPath(join(toolchain, 'bin'));
  if (!canTargetWasm()) {
    if (which('micromamba')) {
      const packages = [`rust=${CONDA_RUST}`, `rust-std-${TARGET}=${CONDA_RUST}`, 'wasm-pack'];
      run('micromamba', ['create', '--yes', '--quiet', '--prefix', toolchain, '--channel', 'conda-forge', ...packages]);
    } else if (which('rustup')) {
      run('rustup', ['target', 'add', TARGET]);
    }
  }
  if (!canTargetWasm()) {
    throw new Error(
      `Building needs Rust 1.${OLDEST_RUST_MINOR} or later with the ${TARGET} target. Install rustup (https://rustup.rs) or micromamba.`,
    );
  }

  const bindgen = /^wasm-bindgen = "=(.+)"/m.exec(readFileSync(join(root, 'Cargo.toml'), 'utf8'))[1];
  const tools = join(cache, `wasm-bindgen-${bindgen}`);
  prependPath(join(tools, 'bin'));
  const install = (...crate) => run('cargo', ['install', ...crate, '--locked', '--root', tools]);
  if (output('wasm-bindgen', ['--version']) !== `wasm-bindgen ${bindgen}`)
    install('wasm-bindgen-cli', '--version', bindgen);
  if (!which('wasm-pack')) install('wasm-pack');
}

const findBrowser = () => ({
  browser: process.env.CHROME_BIN ?? which('chromium', 'chromium-browser', 'google-chrome'),
  driver: process.env.CHROMEDRIVER ?? which('chromedriver'),
});

/** Installs Debian's packages, where that needs no password. */
function tryApt(...packages) {
  if (!which('apt-get') || process.getuid?.() !== 0) return;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], { env });
  run('apt-get', ['install', '-y', '-qq', ...packages], { env });
}

/** Finds or installs `redis-server`, and gives its path. */
export function installRedis() {
  if (!which('redis-server')) tryApt('redis-server');
  if (!which('redis-server')) throw new Error('The tests need redis-server on the PATH.');
  return which('redis-server');
}

/** Finds or installs Chromium and its driver. */
export function installBrowser() {
  const isMissing = () => Object.values(findBrowser()).includes(undefined);
  if (isMissing()) tryApt('chromium', 'chromium-driver');
  if (isMissing())
    throw new Error('The tests need Chromium and chromedriver on the PATH, or in CHROME_BIN and CHROMEDRIVER.');
  return findBrowser();
}

/** The path of a program from conda-forge, where `spec` is a package such as `deno=2`. */
function installProgram(program, spec) {
  const prefix = join(cache, spec.replace('=', '-'));
  const path = join(prefix, 'bin', program);
  if (existsSync(path)) return path;
  if (!which('micromamba')) throw new Error(`The tests need micromamba, to install ${spec}.`);
  run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', spec]);
  return path;
}

/** The path of a Node that has `node:sqlite`: this one, or else one that is installed for the tests. */
export function installRecentNode() {
  return Number.parseInt(process.versions.node) >= 24 ? process.execPath : installProgram('node', 'nodejs=24');
}

/**
 * Installs the bundlers and runtimes of tests/packaging/tools, and gives their folder. It is outside
 * the checkout, so that a project made in it cannot find the checkout's own packages.
 */
export function installPackagingTools() {
  const source = join(root, 'tests/packaging/tools');
  const version = createHash('sha256')
    .update(readFileSync(join(source, 'package-lock.json')))
    .digest('hex');
  const folder = join(cache, `packaging-tools-${version.slice(0, 12)}`);
  if (existsSync(folder)) return folder;

  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    cpSync(source, draft, { recursive: true });
    installPackages(draft);
    // Their install scripts put the program, which came in a package for this platform, in its place.
    run('npm', ['rebuild', '--loglevel=error', 'bun', 'deno'], { cwd: draft });
    // Another test file may have got there first.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
