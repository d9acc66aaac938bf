// Takes the place of embedded.ts in runtimes that compile no wasm from bytes, such as Cloudflare Workers.

// The path is that of the built package. The user's bundler turns the file into a compiled module.
import compiled from './full.wasm?module';
import { glue } from '../generated/wasm/full/glue.js';
import { provideBuild } from './instance.js';

provideBuild(() => ({ glue, module: compiled }));
