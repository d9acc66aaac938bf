// Fuzzes the parsers with cargo-fuzz, one after another: `npm run fuzz -- [target…] [--seconds=600]`.
// It stops at the first finding, whose input is saved in fuzz/artifacts.

import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { cache } from './lib/setup.js';
import { output, prependPath, root, run, which } from './lib/shell.js';

const CARGO_FUZZ = '0.13.2';
const TARGETS = readdirSync(join(root, 'fuzz/targets')).map((file) => file.replace(/\.rs$/, ''));
// The crate denies `unsafe`, so a sanitizer has little to find. Debug assertions include overflow checks.
const BUILD = ['--sanitizer', 'none', '--release', '--debug-assertions', '--codegen-units', '8'];
// An input that takes more memory or time than this is a finding.
const LIMITS = ['-max_len=16384', '-rss_limit_mb=1024', '-timeout=10'];

function installCargoFuzz() {
  if (!which('cargo') || !which('c++')) throw new Error('Fuzzing needs Rust (https://rustup.rs) and a C++ compiler.');
  const tools = join(cache, 'cargo-fuzz');
  prependPath(join(tools, 'bin'));
  if (output('cargo-fuzz', ['--version']) !== `cargo-fuzz ${CARGO_FUZZ}`) {
    run('cargo', ['install', 'cargo-fuzz', '--version', CARGO_FUZZ, '--locked', '--debug', '--root', tools]);
  }
}

const { values, positionals } = parseArgs({
  options: { seconds: { type: 'string', default: '600' } },
  allowPositionals: true,
});
const unknown = positionals.find((target) => !TARGETS.includes(target));
if (unknown !== undefined) throw new Error(`There is no target '${unknown}'. There are: ${TARGETS.join(', ')}.`);
if (!/^[1-9]\d*$/.test(values.seconds)) throw new Error('--seconds takes a whole number above 0.');

installCargoFuzz();
// It lets stable Rust take the flags that cargo-fuzz passes.
const env = { ...process.env, RUSTC_BOOTSTRAP: '1' };
for (const target of positionals.length > 0 ? positionals : TARGETS) {
  // New inputs go to the first folder, so the seeds stay as they are.
  const folders = [`fuzz/corpus/${target}`, `fuzz/seeds/${target}`];
  const options = [...LIMITS, `-max_total_time=${values.seconds}`, '-dict=fuzz/json.dict', '-print_final_stats=1'];
  mkdirSync(join(root, folders[0]), { recursive: true });
  run('cargo', ['fuzz', 'run', ...BUILD, target, ...folders, '--', ...options], { env });
}
