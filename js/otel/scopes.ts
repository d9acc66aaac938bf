// Which invocation of which runner a stage belongs to.
//
// A stage's path names its runner, but one runner can be invoked twice at once, as a tool, under the same path. A stage
// begins straight after the one before it in the same invocation ends, so the invocation heard from last tells them apart.

import type { Context } from '@opentelemetry/api';
import type { Transcript } from './content.js';
import type { RunnerNode } from './runner-tree.js';
import type { Operation, ToolOperation } from './spans.js';

export interface Place {
  readonly runtimeStageId: string;
  readonly subflowPath: readonly string[];
}

/** One invocation of a runner. */
export interface Scope {
  readonly node: RunnerNode;
  readonly parent: Scope | undefined;
  /** An `LLMCall` has no span but its model call's, and a runner of the user's own has none. */
  readonly operation: Operation | undefined;
  /** What its spans are children of. */
  readonly context: Context;
  /** The tool call that it answers. */
  readonly caller?: ToolOperation;
  readonly transcript: Transcript | undefined;
  /** The message of its latest stage, if that failed. */
  failure?: string;
  /** In a resumed run: a stage that was waiting is known to be its own. */
  hasWaitingStage?: boolean;
}

const WAITING_STAGE = /(^|\/)(tool-calls|call-llm)#\d+$/;

export class Scopes {
  readonly root: Scope;
  /** The nested ones that have not ended, the outermost first. */
  readonly open = new Set<Scope>();
  #latest: Scope;
  readonly #ofStage = new Map<string, Scope>();
  readonly #rejoin: (parent: Scope, node: RunnerNode) => Scope;

  /** `rejoin` opens an invocation that began before the run was resumed, and so is not announced. */
  constructor(root: Scope, rejoin: (parent: Scope, node: RunnerNode) => Scope) {
    this.root = this.#latest = root;
    this.#rejoin = rejoin;
  }

  get latest(): Scope {
    return this.#latest;
  }

  stageBegan(stage: Place): void {
    this.at(stage, true);
  }

  /** The invocation that a stage is of. */
  at({ runtimeStageId, subflowPath }: Place, isNew = false): Scope {
    if (subflowPath.length === 0) return (this.#latest = this.root);
    let scope = this.#ofStage.get(runtimeStageId);
    if (scope === undefined) {
      const wasWaiting = !isNew && WAITING_STAGE.test(runtimeStageId);
      scope = this.#find(subflowPath, wasWaiting);
      scope.hasWaitingStage ||= wasWaiting;
      this.#ofStage.set(runtimeStageId, scope);
    }
    return (this.#latest = scope);
  }

  entered(scope: Scope): void {
    this.open.add((this.#latest = scope));
  }

  /** The invocation of `node` in `parent` that was heard from last, or else the oldest. */
  childOf(parent: Scope, node: RunnerNode, heardLast = this.#latest): Scope | undefined {
    const isIt = (scope: Scope): boolean => scope.parent === parent && scope.node === node && this.open.has(scope);
    for (let scope: Scope | undefined = heardLast; scope; scope = scope.parent) if (isIt(scope)) return scope;
    return [...this.open].find(isIt);
  }

  #find(path: readonly string[], wasWaiting: boolean): Scope {
    let scope = this.root;
    for (const [at, segment] of path.entries()) {
      const node = scope.node.children.get(segment);
      if (node === undefined) break;
      let child = this.childOf(scope, node);
      // An agent waits in one stage at a time, so a second such stage is another invocation's.
      if (wasWaiting && at === path.length - 1 && child?.hasWaitingStage) child = undefined;
      if (child === undefined) this.open.add((child = this.#rejoin(scope, node)));
      scope = child;
    }
    return scope;
  }
}
