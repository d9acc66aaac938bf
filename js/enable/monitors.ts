// What follows a runner's runs from outside: enabled strategies, flowcharts and tracers.

import { EventDispatcher } from '../events/dispatcher.js';
import type { Task } from '../host/task.js';
import { contain } from '../host/values.js';

export type OnRunEnd = (isSuccess: boolean, outcome: unknown) => unknown;

export interface Monitor {
  /** Called within `run()` or `start()`, before any event. It may give a function to call when that run ends. */
  begin(runId: string, task: Task, message: string): OnRunEnd | undefined;
  flush?(): Promise<void>;
  stop?(): Promise<void>;
}

export class Monitors {
  readonly all = new Set<Monitor>();
  /** Apart from the runner's own listeners, so that `removeAllListeners()` turns no monitor off. */
  readonly events = new EventDispatcher();
  readonly #endings = new Map<Task, (OnRunEnd | undefined)[]>();

  begin(task: Task, message: string): void {
    const endings: (OnRunEnd | undefined)[] = [];
    this.#endings.set(task, endings);
    for (const monitor of this.all)
      contain((runId) => endings.push(monitor.begin(runId, task, message)), task.parts.runId as string);
  }

  end(task: Task, isSuccess: boolean, outcome: unknown): void {
    for (const onEnd of this.#endings.get(task) ?? []) contain((given) => onEnd?.(isSuccess, given), outcome);
    this.#endings.delete(task);
  }
}
