// The one wasm instance that all entry points share, and its replacement after a trap.

import { messageOf } from '../check.js';
import { AgentFootprintError, type Fault } from '../errors.js';
import { errorFor } from '../host/faults.js';
import type { Exports, Glue } from './exports.js';
import { Strings, TapeReader } from './tape.js';

interface Build {
  readonly glue: Glue;
  readonly module: WebAssembly.Module;
}

export class Instance {
  /** Set once the instance has trapped. Its memory cannot be trusted after that. */
  loss: AgentFootprintError | undefined;
  /** Told of the loss: the tasks in flight. */
  readonly dependents = new Set<{ lose(error: AgentFootprintError): void }>();
  readonly strings = new Strings();
  readonly #exports: Exports;

  constructor({ glue, module }: Build) {
    this.#exports = glue(module, () => this.loss === undefined);
    this.#exports.connect(this);
  }

  /** Called by the core, for a value that it is about to return. */
  readExport(words: Uint32Array): unknown {
    return new TapeReader(this.strings).load(words).next();
  }

  /** Every call into wasm goes through here. */
  call<T>(work: (exports: Exports) => T): T {
    if (this.loss) throw this.loss;
    try {
      return work(this.#exports);
    } catch (thrown) {
      throw isFault(thrown) ? errorFor(thrown) : this.#lose(thrown);
    }
  }

  #lose(cause: unknown): AgentFootprintError {
    const message = `The WebAssembly instance trapped (${messageOf(cause)}), and its runs and recorders are lost. New runs start on a fresh one.`;
    const loss = (this.loss ??= new AgentFootprintError('ERR_INSTANCE_LOST', message, { cause }));
    for (const dependent of this.dependents) dependent.lose(loss);
    return loss;
  }
}

function isFault(thrown: unknown): thrown is Fault {
  return (thrown as Partial<Fault> | undefined)?.code !== undefined && !('stack' in (thrown as object));
}

let load: (() => Build) | undefined;
let build: Build | undefined;
let current: Instance | undefined;

/** Says where the wasm comes from. It is not loaded until it is needed. */
export function provideBuild(source: () => Build): void {
  load = source;
}

export function instance(): Instance {
  if (current !== undefined && current.loss === undefined) return current;
  build ??= load?.();
  if (build === undefined) {
    throw new AgentFootprintError('ERR_NOT_INITIALIZED', 'With agentfootprint-wasm/slim, first `await init(url)`.');
  }
  return (current = new Instance(build));
}

/** An object in wasm that can be made again from what JavaScript holds. */
export class Rebuilt<T> {
  readonly #build: (exports: Exports) => T;
  #held: { readonly home: Instance; readonly value: T } | undefined;

  constructor(build: (exports: Exports) => T) {
    this.#build = build;
  }

  in(home: Instance): T {
    if (this.#held?.home !== home) this.#held = { home, value: home.call(this.#build) };
    return this.#held.value;
  }

  /** Calls `work` with the object, in the present instance. */
  use<Result>(work: (value: T) => Result): Result {
    const home = instance();
    const value = this.in(home);
    return home.call(() => work(value));
  }
}
