// A recorder that lives in the core.

import { invalidArgument } from '../errors.js';
import type { RecorderDefinition, RecorderRow } from '../generated/types.js';
import type { RecorderCore } from '../wasm/exports.js';
import type { Task } from '../host/task.js';
import { type Instance, instance } from '../wasm/instance.js';
import type { Finder } from './redaction.js';

/** The base of the library's own recorders. Each speaks of the latest run that it saw. */
export class NativeRecorder {
  /** The id of its row. Attaching it replaces a recorder that has the same. */
  readonly id: string;
  /** @internal */
  readonly find: Finder | undefined;
  readonly #definition: RecorderDefinition;
  #home: Instance;
  #core: RecorderCore;

  /** @internal */
  constructor(definition: RecorderDefinition, find?: Finder) {
    this.id = definition.id;
    this.find = find;
    this.#definition = definition;
    this.#home = instance();
    this.#core = this.#create();
  }

  #create(): RecorderCore {
    return this.#home.call((exports) => new exports.RecorderCore(JSON.stringify(this.#definition)));
  }

  /** Forgets the latest run. */
  clear(): void {
    if (this.#definition.kind === 'recording')
      throw invalidArgument("These boundaries are part of a recording. Use the recorder's discard().");
    this.#home = instance();
    this.#core = this.#create();
  }

  /** @internal Throws `ERR_INSTANCE_LOST` if what was recorded is gone. */
  use<T>(work: (core: RecorderCore) => T): T {
    return this.#home.call(() => work(this.#core));
  }

  /** @internal */
  get home(): Instance {
    return this.#home;
  }

  /** @internal */
  watch(task: Task): void {
    // A row is of the latest run alone, so nothing is missing from it on a fresh instance. A recording would have a gap.
    if (this.#home !== task.home && this.#definition.kind !== 'recording') this.clear();
    if (this.#home === task.home) task.enter((exports) => exports.watch(task.id, this.#core));
  }

  /** @internal */
  takeEmitted(name: string, json: string): void {
    if (this.#home.loss === undefined) this.use((core) => core.emitted(name, json));
  }

  /** @internal Undefined before any run. */
  row<Data>(): (RecorderRow & { readonly data: Data }) | undefined {
    return this.use((core) => core.row(this.find) as (RecorderRow & { data: Data }) | undefined);
  }
}
