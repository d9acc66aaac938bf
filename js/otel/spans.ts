// The spans of the GenAI semantic conventions: their names, kinds and attributes.

import { type Attributes, type Context, type Span, SpanKind, trace, type Tracer } from '@opentelemetry/api';
import type { StreamLlmStart, Usage } from '../generated/types.js';
import type { Runner } from '../runner/runner.js';

/** An open span, with the context in which it is the active one. */
export interface Operation {
  readonly span: Span;
  readonly context: Context;
}

/** An `execute_tool` span. */
export interface ToolOperation extends Operation {
  readonly name: string;
  /** Unknown for a runner that was called before the run was resumed, until the call ends. */
  readonly callId: string | undefined;
  /** The `message` among its arguments, by which two calls of one runner are told apart. */
  readonly message?: unknown;
  /** Its function or its runner has been started. */
  hasBegun?: boolean;
  /** Its runner has given its answer. */
  hasReturned?: boolean;
}

/** The conventions' names for the library's providers and the AI SDK's, where they differ. */
const PROVIDER_NAMES = new Map([
  ['openai-responses', 'openai'],
  ['azure-openai', 'azure.ai.openai'],
  ['azure', 'azure.ai.openai'],
  ['bedrock', 'aws.bedrock'],
  ['amazon-bedrock', 'aws.bedrock'],
  ['gemini', 'gcp.gen_ai'],
  ['google', 'gcp.gen_ai'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
]);

/** The provider that is asked first, without what wrappers and the AI SDK add to its name. */
function providerName(name: string): string {
  const vendor = name.replace(/^browser-/, '').replace(/[+|.].*/s, '');
  return PROVIDER_NAMES.get(vendor) ?? vendor;
}

export class SpanFactory {
  readonly #tracer: Tracer;
  /** What every span of the run has. */
  readonly #common: Attributes;

  constructor(tracer: Tracer, runId: string | undefined, conversationId: string | undefined) {
    this.#tracer = tracer;
    this.#common = { 'agentfootprint.run.id': runId, 'gen_ai.conversation.id': conversationId };
  }

  runner(parent: Context, runner: Runner | undefined): Operation | undefined {
    if (runner === undefined || runner.blueprint.kind === 'LLMCall') return undefined;
    const { kind, id } = runner.blueprint;
    // A runner that was given only an id is better known by that than by its kind.
    const name = runner.name === kind ? id : runner.name;
    const own = { 'agentfootprint.runner.kind': kind, 'agentfootprint.runner.id': id };
    return kind === 'Agent'
      ? this.#start(parent, 'invoke_agent', name, { ...own, 'gen_ai.agent.name': name })
      : this.#start(parent, 'invoke_workflow', name, { ...own, 'gen_ai.workflow.name': name });
  }

  chat(parent: Context, { provider, model, temperature }: StreamLlmStart, stageId: string): Operation {
    const attributes = {
      'gen_ai.provider.name': providerName(provider),
      'gen_ai.request.model': model,
      'gen_ai.request.temperature': temperature,
      'agentfootprint.stage.id': stageId,
    };
    return this.#start(parent, 'chat', model, attributes, SpanKind.CLIENT);
  }

  tool(parent: Context, name: string, callId: string | undefined, startTime?: Date): ToolOperation {
    const attributes = { 'gen_ai.tool.name': name, 'gen_ai.tool.call.id': callId, 'gen_ai.tool.type': 'function' };
    return { ...this.#start(parent, 'execute_tool', name, attributes, SpanKind.INTERNAL, startTime), name, callId };
  }

  #start(
    parent: Context,
    operation: string,
    subject: string,
    own: Attributes,
    kind = SpanKind.INTERNAL,
    startTime?: Date,
  ): Operation {
    const attributes = { 'gen_ai.operation.name': operation, ...own, ...this.#common };
    const span = this.#tracer.startSpan(`${operation} ${subject}`, { kind, attributes, startTime }, parent);
    return { span, context: trace.setSpan(parent, span) };
  }
}

export function usageAttributes({ input, output, cacheRead, cacheWrite, thinking }: Usage): Attributes {
  return {
    'gen_ai.usage.input_tokens': input,
    'gen_ai.usage.output_tokens': output,
    'gen_ai.usage.cache_read.input_tokens': cacheRead,
    'gen_ai.usage.cache_creation.input_tokens': cacheWrite,
    'gen_ai.usage.reasoning.output_tokens': thinking,
  };
}

/** The events that become span events, each with those of its fields that hold no content. */
export const NOTED_FIELDS: Readonly<Record<string, readonly string[]>> = {
  'error.retried': ['attempt', 'maxAttempts', 'backoffMs', 'reason'],
  'error.circuit_changed': ['state', 'providerName'],
  'fallback.triggered': ['primary', 'fallback'],
  'permission.check': ['capability', 'target', 'result', 'policyRuleId'],
  'middleware.decision': ['middleware', 'moment', 'outcome', 'changed'],
  'validation.args_invalid': ['enforced'],
  'checkin.decision': ['approved'],
  'cost.limit_hit': ['kind', 'limit', 'actual', 'action'],
  'skill.activated': ['skillId'],
  'agent.handoff': ['fromAgentId', 'toAgentId'],
  'agent.output_schema_retry': ['attempt', 'stage'],
  'composition.route_decided': ['chosen'],
};
