// Evaluating injections outside a run, as a test of one's rules would.

import * as is from '../check.js';
import type { SkippedInjection } from '../generated/types.js';
import { Slots } from '../host/slots.js';
import { Task } from '../host/task.js';
import {
  checkInjection,
  describeInjection,
  type Injection,
  type InjectionContext,
  toolResultsOf,
} from './injection.js';

/** Which injections are active. One that is merely inactive is in neither list. */
export interface InjectionEvaluation {
  /** Those whose triggers hold. */
  readonly active: readonly Injection[];
  /** Those whose triggers could not be evaluated, each with the reason. */
  readonly skipped: readonly SkippedInjection[];
}

const CONTEXT_TICKET = 0;

/** Evaluates triggers exactly as an agent does on each iteration. */
export function evaluateInjections(injections: readonly Injection[], context: InjectionContext): InjectionEvaluation {
  is.check('evaluateInjections(): `injections`', injections, is.listOf(is.object));
  const rules = {
    activatedInjectionIds: is.listOf(is.string),
    toolResults: is.listOf(is.object),
    lastToolResult: is.object,
  };
  is.checkFields('evaluateInjections(): `context`', context, rules);
  injections.forEach(checkInjection);
  const slots = new Slots();
  const definitions = JSON.stringify(injections.map((injection) => describeInjection(injection, slots)));
  const facts = is.toJson('The context', {
    activatedIds: context.activatedInjectionIds,
    toolResults: toolResultsOf(context).map(({ toolName }) => ({ toolName })),
    maxIterations: context.maxIterations,
  });

  let outcome: unknown;
  const task = new Task(slots, { onEnd: (_, ended) => (outcome = ended) });
  task.keep(CONTEXT_TICKET, context);
  task.begin((exports) => exports.evaluateInjections(task.id, task, definitions, facts, CONTEXT_TICKET));
  task.poll();
  if (outcome instanceof Error) throw outcome;
  const { isActive, skipped } = outcome as { isActive: boolean[]; skipped: SkippedInjection[] };
  return { active: injections.filter((_, at) => isActive[at]), skipped };
}
