// Sets up the toolchain and builds the package. With --profiling, the wasm keeps its function names.

import { buildPackage } from './lib/build.js';
import { installPackages, installToolchain } from './lib/setup.js';

installPackages();
installToolchain();
await buildPackage({ profiling: process.argv.includes('--profiling') });
