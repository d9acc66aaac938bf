// What the core can ask of JavaScript. An operation returns its result or a promise of it.

import type { InjectionContext } from '../context/injection.js';
import type { Hook, HostOp, HostSlot } from '../generated/types.js';
import { withAttachedBytes } from '../providers/attachments.js';
import { type CredentialProvider, type CredentialRequest, fetchCredential } from '../guards/credentials.js';
import type { LLMHooks, LLMProvider, LLMRequest, LLMToolSchema } from '../providers/types.js';
import type { RunnerLike } from '../runner/catalog.js';
import { listTools, type ToolDispatchContext, type ToolProvider } from '../tools/providers.js';
import { validateArguments } from '../tools/standard-schema.js';
import { describeTool, type Tool } from '../tools/tool.js';
import { type CredentialSlots, toolContext } from '../tools/tool-context.js';
import { ChunkReader } from './chunks.js';
import { withSignal } from './lazy-signal.js';
import { runStage } from './stage-scope.js';
import type { Task } from './task.js';
import { contain, ignore, isThenable, messageOf } from './values.js';

type Operation = (task: Task, ticket: number, a: never, b: never, c: never, d: never, e: never) => unknown;

/** A request in which the user's own tools are slots. */
type CoreRequest = Omit<LLMRequest, 'tools'> & { tools?: (HostSlot | LLMToolSchema)[] };

export const operations: Readonly<Record<HostOp, Operation>> = {
  call: (task, _, callback: HostSlot, argument: unknown) =>
    task.slot<(argument: unknown) => unknown>(callback)(argument),

  consult: (task, ticket, guard: HostSlot, context: object) =>
    task.slot<(context: object) => unknown>(guard)(withSignal(context, task, ticket)),

  async credential(task, ticket, provider: HostSlot, request: CredentialRequest) {
    const result = await fetchCredential(task, task.slot<CredentialProvider>(provider), request);
    if (result.status !== 'issued') return { authorizationUrl: result.authorizationUrl, sessionId: result.sessionId };
    task.keep(ticket, result.credential);
    return { kind: result.credential.kind, expiresAt: result.expiresAt };
  },

  claimRun: (task) => task.parts.store?.claim(),

  appendToRun: (task, _, lines: string) => task.parts.store?.append(lines),

  releaseRun: (task) => task.parts.store?.release(),

  complete: (task, ticket, provider: HostSlot, request: CoreRequest) =>
    task.slot<LLMProvider>(provider).complete(forProvider(task, ticket, request), hooksOf(task, ticket)),

  openStream(task, ticket, provider: HostSlot, request: CoreRequest) {
    const chunks = task
      .slot<Required<LLMProvider>>(provider)
      .stream(forProvider(task, ticket, request), hooksOf(task, ticket));
    if (typeof chunks?.[Symbol.asyncIterator] !== 'function')
      throw new TypeError('stream() must return an async iterable');
    task.keep(ticket, new ChunkReader(chunks));
  },

  nextChunk: (task, ticket, stream: number) => (task.kept(stream) as ChunkReader).next(ticket),

  closeStream(task, _, stream: number, isAbandoned: boolean) {
    if (isAbandoned) task.abandon(stream);
    contain((reader) => reader.close(), task.take(stream) as ChunkReader);
  },

  execute: (
    task,
    ticket,
    tool: HostSlot,
    args: never,
    toolCallId: string,
    iteration: number,
    credentials?: CredentialSlots,
  ) => task.slot<Tool>(tool).execute(args, toolContext(task, ticket, toolCallId, iteration, credentials)),

  validate: (task, ticket, tool: HostSlot, args: unknown) =>
    validateArguments(task.slot<Tool>(tool), args, (parsed) => task.keep(ticket, parsed)),

  listTools: (task, ticket, provider: HostSlot, context: ToolDispatchContext) =>
    listTools(task.slot<ToolProvider>(provider), withSignal(context, task, ticket), task.ownSlots),

  describeTools: (task, _, tools: HostSlot[]) =>
    tools.map((tool) => describeTool(task.slot<Tool>(tool), task.ownSlots)),

  checkRules(task, _, rules: HostSlot[], context: InjectionContext) {
    const errors: string[] = [];
    let holds = '';
    for (const rule of rules) {
      try {
        const verdict = task.slot<(context: InjectionContext) => unknown>(rule)(context);
        if (isThenable(verdict)) throw (verdict.then(undefined, ignore), new TypeError('a rule must be synchronous'));
        holds += verdict ? '1' : '0';
      } catch (thrown) {
        holds += '!';
        errors.push(messageOf(thrown));
      }
    }
    return { holds, errors };
  },

  // `search` neither reads nor moves the `lastIndex` of a global expression.
  matches: (task, _, pattern: HostSlot | string, text: string) =>
    text.search(typeof pattern === 'string' ? schemaPattern(pattern) : task.slot<RegExp>(pattern)) >= 0,

  runStage: (task, ticket, stage: HostSlot, state: [string, string][], message: string) =>
    runStage(task, ticket, task.slot(stage), state, message),

  runForeign: (task, ticket, runner: HostSlot, message: string) =>
    task
      .slot<RunnerLike>(runner)
      .run({ message }, withSignal({ identity: task.parts.identity, sessionId: task.parts.sessionId }, task, ticket)),

  echo: (_task, _, value: unknown) => value,

  parseDate: (_task, _, text: string) => Date.parse(text),

  sleep: (task, ticket, ms: number) => new Promise<void>((wake) => task.setTimer(ticket, ms, wake)),

  yield: (task, _, text: string, isThinking: boolean) => task.parts.onChunk?.(text, isThinking),

  notify: (task, _, hook: Hook, event: unknown) => task.parts.notify?.(hook, event),
};

function forProvider(task: Task, ticket: number, request: CoreRequest): LLMRequest {
  const tools = request.tools?.map((tool) => (typeof tool === 'number' ? task.slot<Tool>(tool).schema : tool));
  if (tools) request.tools = tools;
  if (request.messages.some((message) => message.attachments))
    Object.assign(request, { messages: request.messages.map(withAttachedBytes) });
  return withSignal(request as LLMRequest, task, ticket);
}

/** A stream reports on the read that the core is waiting for. */
function hooksOf(task: Task, ticket: number): LLMHooks {
  return { onResilience: (report) => task.note((task.kept(ticket) as ChunkReader)?.ticket ?? ticket, report) };
}

/** JSON Schema asks for Unicode mode, which refuses escapes such as `\-` that many schemas have. */
function schemaPattern(source: string): RegExp {
  try {
    return new RegExp(source, 'u');
  } catch {
    return new RegExp(source);
  }
}
