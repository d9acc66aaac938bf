// Telling the context that you engineered from the context that every conversation has.

import * as is from '../check.js';
import type { Listener } from '../events/types.js';
import type { ContextSource } from '../generated/types.js';
import type { Runner } from '../runner/runner.js';
import { BASELINE_SOURCES, ENGINEERED_SOURCES } from './injection.js';

type InjectedListener = Listener<'agentfootprint.context.injected'>;

/** Subscriptions to `context.injected`, split by source. */
export interface ContextEngineeringHandle {
  /** Steering, instructions, facts, skills, memory and retrieval. Returns a function that unsubscribes. */
  onEngineered(listener: InjectedListener): () => void;
  /** The base prompt, the conversation and the registered tools. Returns a function that unsubscribes. */
  onBaseline(listener: InjectedListener): () => void;
  /** Unsubscribes them all. */
  detach(): void;
}

/** Whether content from this source was put there by an injection. */
export function isEngineeredSource(source: ContextSource): boolean {
  return ENGINEERED_SOURCES.includes(source);
}

/** Whether content from this source is in every conversation. */
export function isBaselineSource(source: ContextSource): boolean {
  return BASELINE_SOURCES.includes(source);
}

/** Splits a runner's `context.injected` events into the engineered and the baseline. */
export function contextEngineering(runner: Pick<Runner, 'on'>): ContextEngineeringHandle {
  is.checkFields('contextEngineering(): the runner', runner, { on: is.func }, 'on');
  const subscriptions: (() => void)[] = [];
  const on = (accepts: typeof isBaselineSource) => (listener: InjectedListener) => {
    is.check('The listener', listener, is.func);
    const unsubscribe = runner.on(
      'agentfootprint.context.injected',
      (event) => accepts(event.payload.source) && listener(event),
    );
    subscriptions.push(unsubscribe);
    return unsubscribe;
  };
  const detach = (): void => subscriptions.splice(0).forEach((unsubscribe) => unsubscribe());
  return { onEngineered: on(isEngineeredSource), onBaseline: on(isBaselineSource), detach };
}
