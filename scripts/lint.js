// Runs every static check, even after one has failed.

import { setUpAndBuild } from './lib/ready.js';
import { watch } from './lib/shell.js';

const clippy = (...options) => [
  'cargo',
  'clippy',
  '--quiet',
  '--locked',
  '--all-targets',
  ...options,
  '--',
  '-D',
  'warnings',
];

const CHECKS = {
  rustfmt: ['cargo', 'fmt', '--check'],
  'clippy (native)': clippy('--features', 'typescript'),
  'clippy (wasm32)': clippy('--features', 'test-trap', '--target', 'wasm32-unknown-unknown'),
  'rustfmt (fuzz)': ['cargo', 'fmt', '--check', '--manifest-path', 'fuzz/Cargo.toml'],
  'clippy (fuzz)': clippy('--manifest-path', 'fuzz/Cargo.toml'),
  layers: ['cargo', 'test', '--quiet', '--locked', '--features', 'typescript', '--test', 'native', 'layers::'],
  prettier: ['prettier', '--check', '--log-level', 'warn', '.'],
  eslint: ['eslint', '--max-warnings', '0', '.'],
  tsc: ['tsc', '--strict', '--noEmit', '--emitDeclarationOnly', 'false'],
  'tsc (www)': ['tsc', '--strict', '--project', 'www'],
};

// js/ imports the glue that the build generates.
await setUpAndBuild();

const failed = [];
for (const [name, [command, ...args]] of Object.entries(CHECKS)) {
  console.log(`== ${name}`);
  if (!(await watch(command, args)).ok) failed.push(name);
}
console.log(failed.length > 0 ? `Lint failed: ${failed.join(', ')}.` : 'Lint is clean.');
process.exitCode = failed.length > 0 ? 1 : 0;
