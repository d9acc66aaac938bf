// The core's MCP client, each of whose operations is a task.

import { toJson } from '../check.js';
import type { McpDefinition, McpOperation } from '../generated/types.js';
import { onAbort } from '../host/abort.js';
import { Slots } from '../host/slots.js';
import { settling, Task } from '../host/task.js';
import { contain, ignore } from '../host/values.js';
import type { ToolExecutionContext } from '../tools/tool-context.js';
import type { Exports } from '../wasm/exports.js';
import { requireFullBuild } from '../wasm/full-build.js';
import { Rebuilt } from '../wasm/instance.js';
import type { McpClientOptions } from './options.js';
import { type Link, linkOf } from './transports.js';

type Context = Partial<Pick<ToolExecutionContext, 'signal' | 'progress'>>;

export class Connection {
  readonly name: string;
  readonly #slots = new Slots();
  readonly #link: Link;
  readonly #core: Rebuilt<InstanceType<Exports['McpCore']>>;
  readonly #signal: AbortSignal | undefined;
  readonly #release: (() => void) | undefined;
  readonly #inFlight = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(options: McpClientOptions) {
    requireFullBuild('An MCP client');
    const { name = 'mcp', clientInfo, signal, timeout } = options;
    // A trap has told the tasks already, and must not escape into the event loop.
    this.#link = linkOf(options, this.#slots, {
      onOutput: (bytes) => contain(() => this.#reply(this.#core.use((core) => core.receive(bytes))), undefined),
      onEnd: (reason) => contain(() => this.#core.use((core) => core.disconnect(reason)), undefined),
    });
    const definition: McpDefinition = {
      name,
      clientName: clientInfo?.name ?? 'agentfootprint-wasm',
      clientVersion: clientInfo?.version ?? '0.1.0',
      timeoutMs: timeout,
      transport: this.#link.definition,
    };
    this.name = name;
    this.#core = new Rebuilt((exports) => new exports.McpCore(JSON.stringify(definition)));
    this.#signal = signal;
    // After the operations' own subscriptions, so that they end as aborted and not as closed.
    this.#release =
      signal &&
      onAbort(
        signal,
        () =>
          void Promise.resolve()
            .then(() => this.close())
            .catch(ignore),
      );
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  perform<T>(operation: McpOperation, context: Context = {}): Promise<T> {
    const outcome = this.#run<T>(operation, [this.#signal, context.signal], context.progress);
    const settled: Promise<unknown> = outcome
      .then(ignore, () => this.#run('cancel').catch(ignore))
      .then(() => this.#inFlight.delete(settled));
    this.#inFlight.add(settled);
    return outcome;
  }

  close(): Promise<void> {
    this.#release?.();
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    await Promise.all([this.#run('close').catch(ignore), ...this.#inFlight]);
    await this.#link.close?.();
  }

  #run<T>(
    operation: McpOperation,
    signals: (AbortSignal | undefined)[] = [],
    progress?: Context['progress'],
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const json = toJson("The tool's arguments", operation);
      const task = new Task(this.#slots, {
        notify: (_, report) => progress?.(report),
        onEnd: settling(resolve, reject),
      });
      const core = this.#core.in(task.home);
      task.begin(() => core.begin(task.id, task, json));
      for (const signal of signals) task.abortOn(signal);
      task.poll();
    });
  }

  #reply(lines: string): void {
    if (lines !== '') this.#link.write?.(lines);
  }
}
