// The spans of one run: when each opens, under which parent, and how it ends.

import { type Attributes, type Context, context, type Span, type Tracer } from '@opentelemetry/api';
import type { AgentFootprintError } from '../errors.js';
import type { AgentfootprintEvent } from '../events/types.js';
import type { HostOp, StreamLlmEnd, StreamToolEnd } from '../generated/types.js';
import type { Task } from '../host/task.js';
import { contain } from '../host/values.js';
import type { Tool } from '../tools/tool.js';
import { asText, inputMessage, outputMessage, Transcript } from './content.js';
import { Failures, OTHER, TOOL_ERROR } from './failures.js';
import type { RunnerNode } from './runner-tree.js';
import { type Place, type Scope, Scopes } from './scopes.js';
import { NOTED_FIELDS, type Operation, SpanFactory, type ToolOperation, usageAttributes } from './spans.js';

export const TRACED_EVENTS = [
  'stream.llm_start',
  'stream.token',
  'stream.thinking_delta',
  'stream.llm_end',
  'stream.tool_start',
  'stream.tool_end',
  'agent.turn_end',
  ...Object.keys(NOTED_FIELDS),
];

interface Chat extends Operation {
  /** Until its first chunk: when it began. */
  waitingSinceMs: number | undefined;
}

type Mount = Place & { readonly subflowId: string };

export class RunTrace {
  readonly scopes: Scopes;
  readonly #spans: SpanFactory;
  readonly #failures: Failures;
  readonly #task: Task;
  readonly #capturesContent: boolean;
  /** The model calls in flight, by their stage. */
  readonly #chats = new Map<string, Chat>();
  /** The tool calls in flight, with whose they are. */
  readonly #tools = new Map<ToolOperation, Scope>();
  /** The runners that stopped with neither an answer nor a failure. The run's end says why. */
  readonly #halted: (Operation | undefined)[] = [];
  /** In a resumed run: the calls that run without a start of their own, by id. */
  readonly #unannounced = new Map<string, { readonly name: string; readonly at: Date }>();
  /** The model call that has only just begun, and so is the one that asks for the next operation. */
  #asking: Chat | undefined;
  readonly #streams = new Map<unknown, Context>();

  constructor(
    setting: { tracer: Tracer; captureContent: boolean; task: Task },
    tree: RunnerNode,
    parent: Context,
    message: string,
  ) {
    const { runId, identity, sessionId } = setting.task.parts;
    this.#spans = new SpanFactory(setting.tracer, runId, identity?.conversationId ?? sessionId);
    [this.#task, this.#capturesContent] = [setting.task, setting.captureContent];
    this.#failures = new Failures(setting.captureContent);
    this.scopes = new Scopes(this.#invoke(undefined, tree, parent, message), (scope, node) => this.#nest(scope, node));
    this.#task.around = (op, ticket, operands, work) => context.with(this.#contextOf(op, ticket, operands), work);
  }

  take(event: AgentfootprintEvent): void {
    const { type, payload, meta } = event;
    const [scope, chat] = [this.scopes.at(meta), this.#chats.get(meta.runtimeStageId)];
    scope.transcript?.take(event);
    this.#asking = undefined;
    switch (type) {
      case 'agentfootprint.stream.llm_start': {
        // The run has survived whatever failed before.
        this.#failures.release();
        this.#asking = {
          ...this.#spans.chat(scope.context, payload, meta.runtimeStageId),
          waitingSinceMs: performance.now(),
        };
        this.#chats.set(meta.runtimeStageId, this.#asking);
        return this.#capture(this.#asking.span, () => scope.transcript?.request() ?? {});
      }
      case 'agentfootprint.stream.token':
      case 'agentfootprint.stream.thinking_delta':
        if (chat?.waitingSinceMs === undefined) return;
        chat.span.setAttribute('gen_ai.response.time_to_first_chunk', (performance.now() - chat.waitingSinceMs) / 1000);
        return void (chat.waitingSinceMs = undefined);
      case 'agentfootprint.stream.llm_end':
        this.#chats.delete(meta.runtimeStageId);
        return chat && this.#endChat(chat.span, payload);
      case 'agentfootprint.stream.tool_start': {
        const tool = {
          ...this.#spans.tool(scope.context, payload.toolName, payload.toolCallId),
          message: payload.args.message,
        };
        this.#tools.set(tool, scope);
        return this.#capture(tool.span, () => ({ 'gen_ai.tool.call.arguments': asText(payload.args) }));
      }
      case 'agentfootprint.stream.tool_end':
        return this.#endTool(scope, payload);
      case 'agentfootprint.agent.turn_start':
        // After input middleware, which may have taken something out.
        return this.#capture(scope.operation?.span, () => inputMessage(payload.userPrompt));
      case 'agentfootprint.agent.turn_end':
        return void scope.operation?.span.setAttributes(
          usageAttributes({ input: payload.totalInputTokens, output: payload.totalOutputTokens }),
        );
      default:
        return this.#note(event, scope, chat);
    }
  }

  enter(mount: Mount, input: unknown): void {
    const [parent, node] = this.#mounted(mount);
    if (node) this.scopes.entered(this.#nest(parent, node, (input as { message: string }).message));
  }

  /** There is no `output` if the runner failed or paused. */
  exit(mount: Mount, output: unknown): void {
    const heardLast = this.scopes.latest;
    const [parent, node] = this.#mounted(mount);
    const scope = node && this.scopes.childOf(parent, node, heardLast);
    if (scope === undefined) return;
    this.scopes.open.delete(scope);
    if (output === undefined && scope.failure === undefined) return void this.#halted.push(scope.operation);
    if (scope.caller) scope.caller.hasReturned = true;
    this.#close(scope.operation, output === undefined ? { code: OTHER, message: scope.failure } : undefined, output);
  }

  /** `failure` is the message of a stage that failed. */
  stageEnded(stage: Place, failure?: string): void {
    this.scopes.at(stage).failure = failure;
  }

  /** Ends all that is still open as the run itself ended. */
  end(isSuccess: boolean, outcome: unknown): void {
    const failure = isSuccess ? undefined : (outcome as AgentFootprintError);
    const nested = [...this.scopes.open].reverse().map(({ operation }) => operation);
    for (const operation of [...this.#chats.values(), ...this.#tools.keys(), ...this.#halted, ...nested])
      this.#close(operation, failure);
    this.#close(this.scopes.root.operation, failure, outcome);
    this.#failures.release(failure?.code);
  }

  /** With neither a failure nor an answer, it has paused. */
  #close(operation: Operation | undefined, failure?: { code: string; message?: string }, answer?: unknown): void {
    if (operation === undefined) return;
    if (failure) return this.#failures.hold(operation.span, failure.code, failure.message);
    if (typeof answer === 'string') this.#capture(operation.span, () => outputMessage(answer));
    else operation.span.setAttribute('agentfootprint.paused', true);
    operation.span.end();
  }

  #mounted(mount: Mount): [Scope, RunnerNode | undefined] {
    const parent = this.scopes.at(mount);
    return [parent, parent.node.children.get(mount.subflowId.slice(mount.subflowId.lastIndexOf('/') + 1))];
  }

  #nest(parent: Scope, node: RunnerNode, message?: string): Scope {
    if (node.toolName === undefined) return this.#invoke(parent, node, parent.context, message);
    const waiting = this.#toolsOf(parent).filter(({ name, hasBegun }) => name === node.toolName && !hasBegun);
    let caller = waiting.find((tool) => tool.message === message) ?? (message === undefined ? undefined : waiting[0]);
    if (caller === undefined)
      this.#tools.set((caller = this.#spans.tool(parent.context, node.toolName, undefined)), parent);
    caller.hasBegun = true;
    return { ...this.#invoke(parent, node, caller.context, message), caller };
  }

  #invoke(parent: Scope | undefined, node: RunnerNode, outer: Context, message: string | undefined): Scope {
    const operation = this.#spans.runner(outer, node.runner);
    if (message !== undefined && node.runner?.blueprint.kind !== 'Agent')
      this.#capture(operation?.span, () => inputMessage(message));
    const transcript = this.#capturesContent ? new Transcript() : undefined;
    return { node, parent, operation, context: operation?.context ?? outer, transcript };
  }

  #toolsOf(scope: Scope): ToolOperation[] {
    return [...this.#tools].flatMap(([tool, owner]) => (owner === scope ? [tool] : []));
  }

  #endChat(span: Span, { stopReason, usage, content }: StreamLlmEnd): void {
    if (stopReason === 'error') return this.#failures.hold(span, OTHER);
    span.setAttributes({ 'gen_ai.response.finish_reasons': [stopReason], ...usageAttributes(usage) });
    this.#capture(span, () => outputMessage(content, stopReason));
    span.end();
  }

  #endTool(scope: Scope, { toolCallId, result, error }: StreamToolEnd): void {
    const [open, unannounced] = [this.#toolsOf(scope), this.#unannounced.get(toolCallId)];
    const tool =
      open.find(({ callId }) => callId === toolCallId) ??
      (unannounced && this.#spans.tool(scope.context, unannounced.name, toolCallId, unannounced.at)) ??
      open.find(({ callId, hasReturned }) => callId === undefined && hasReturned);
    // A person's answer ends a call for which nothing ran in this run.
    if (tool === undefined) return;
    this.#tools.delete(tool);
    this.#unannounced.delete(toolCallId);
    tool.span.setAttribute('gen_ai.tool.call.id', toolCallId);
    if (error) return this.#failures.hold(tool.span, TOOL_ERROR, typeof result === 'string' ? result : undefined);
    this.#capture(tool.span, () => ({ 'gen_ai.tool.call.result': asText(result) }));
    tool.span.end();
  }

  /** Adds a span event to the model call, the tool call or the runner that it is about. */
  #note({ type, payload }: AgentfootprintEvent, scope: Scope, chat: Chat | undefined): void {
    const fields = NOTED_FIELDS[type.replace('agentfootprint.', '')];
    if (fields === undefined) return;
    const values = payload as Attributes & { toolName?: string; toolCallId?: string };
    const { toolName, toolCallId } = values;
    let tool = toolCallId === undefined ? undefined : this.#toolsOf(scope).find(({ callId }) => callId === toolCallId);
    // The first word of a call that was waiting for an approval.
    if (tool === undefined && toolName && toolCallId)
      this.#tools.set((tool = this.#spans.tool(scope.context, toolName, toolCallId)), scope);
    const attributes = Object.fromEntries(fields.map((field) => [field, values[field]]));
    (chat ?? tool ?? scope.operation)?.span.addEvent(type, attributes);
  }

  /** What is active while the user's code, or a request, runs. In doubt it is the run's own span. */
  #contextOf(op: HostOp | 'fetch', ticket: number, [first, , callId]: unknown[]): Context {
    const [asking, root] = [this.#asking, this.scopes.root.context];
    // A request's timer is set before the request is sent.
    if (op !== 'notify' && op !== 'sleep') this.#asking = undefined;
    switch (op) {
      case 'fetch':
      case 'complete':
      case 'openStream': {
        const found = (asking ?? (this.#chats.size === 1 ? [...this.#chats.values()][0] : undefined))?.context ?? root;
        if (op === 'openStream') this.#streams.set(ticket, found);
        return found;
      }
      case 'nextChunk':
        return this.#streams.get(first) ?? root;
      case 'execute':
        return this.#executing(this.#task.slot<Tool>(first as number).schema.name, callId as string) ?? root;
      case 'runForeign':
      case 'runStage':
        return this.#task.parts.store ? root : this.scopes.latest.context;
      default:
        return root;
    }
  }

  #executing(name: string, callId: string): Context | undefined {
    // Two agents may each have such a call waiting, and then it is that of the one heard from last.
    const tool = [...this.#toolsOf(this.scopes.latest), ...this.#tools.keys()].find(
      (open) => open.callId === callId && open.name === name && !open.hasBegun,
    );
    if (tool) tool.hasBegun = true;
    else this.#unannounced.set(callId, { name, at: new Date() });
    return tool?.context;
  }

  /** A tool's own value may fail to serialize, and its span must end all the same. */
  #capture(span: Span | undefined, attributes: () => Attributes): void {
    if (this.#capturesContent && span?.isRecording()) contain(() => span.setAttributes(attributes()), undefined);
  }
}
