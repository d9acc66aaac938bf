// Sets up the toolchain and builds the package. With --profiling, the wasm keeps its function names.

import { setUpAndBuild } from './lib/ready.js';

await setUpAndBuild({ profiling: process.argv.includes('--profiling') });
