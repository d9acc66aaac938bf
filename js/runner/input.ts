// What a run is started with.

import { type AgentRunCheckpoint, checkConversation, misplaced } from '../agent/conversation.js';
import * as is from '../check.js';
import { checkDurable, type DurableOptions } from '../durable/store.js';
import { AgentFootprintError, invalidArgument, InvalidRunInputError } from '../errors.js';
import type { MemoryIdentity, RunContext } from '../generated/types.js';
import type { PauseCheckpoint } from '../guards/pause.js';
import { MAX_VALUE_CHARS } from '../host/values.js';
import { type Attachment, describeAttachments } from '../providers/attachments.js';
import type { ResumptionCore, RunnerCore } from '../wasm/exports.js';
import { requireFullBuild } from '../wasm/full-build.js';
import type { Rebuilt } from '../wasm/instance.js';

/** The input of a run. A plain string means `{ message }`. */
export interface RunInput {
  /** What the user says. It cannot be blank. */
  readonly message: string;
  /** Whose conversation this is. Memories are kept by it, and tools and events are told. */
  readonly identity?: MemoryIdentity;
  /** Images and PDFs, for an `Agent` or an `LLMCall`. */
  readonly attachments?: readonly Attachment[];
  /** The conversation that the message is added to, for an `Agent`. */
  readonly continueFrom?: AgentRunCheckpoint;
}

/** How a run may be stopped, and what its events are labelled with. */
export interface RunOptions {
  /** Aborting it closes the model's request, aborts each tool's `signal`, and rejects the run. */
  readonly signal?: AbortSignal;
  /** Aborts the run after this long. */
  readonly timeoutMs?: number;
  /** Copied to each event's `meta`, to tie the run to a trace of yours. */
  readonly traceId?: string;
  /** Copied to each event's `meta`, to tie the run to a request of yours. */
  readonly correlationId?: string;
  /** Copied to each event's `meta`. Tools are told too. */
  readonly sessionId?: string;
  /** Used if the input has none. */
  readonly identity?: MemoryIdentity;
  /** Stores each outcome as the run goes, so that it survives a crash. */
  readonly durable?: DurableOptions;
  /** Another place for three of the options. */
  readonly env?: Pick<RunOptions, 'signal' | 'timeoutMs' | 'traceId'>;
}

/** What `resume` takes. The identity and the session are the paused run's. */
export interface ResumeOptions extends RunOptions {
  /** Answers by the `id` of their pause. A pause without an answer stays open. */
  readonly answers?: Readonly<Record<string, unknown>>;
}

/** A paused run with the answer to its first pause, for `start`. */
export interface ResumeInput {
  /** From the outcome of the run that paused. */
  readonly checkpoint: PauseCheckpoint;
  /** The answer. */
  readonly input?: unknown;
}

/** @internal */
export interface Launch {
  readonly message: string;
  readonly context?: RunContext;
  readonly signals?: readonly (AbortSignal | undefined)[];
  readonly timeoutMs?: number;
  readonly durable?: DurableOptions;
  readonly resumption?: ResumptionCore;
}

/** The runner that is called. `givenId` is its id, if the user chose that. */
export interface Callee {
  readonly kind: string;
  readonly givenId?: string;
}

/** What a run began with, as its journal has it. */
export interface Origin {
  readonly input: { readonly message: string; readonly attachments?: unknown; readonly earlier?: unknown };
  readonly identity?: MemoryIdentity;
  readonly sessionId?: string;
}

const duration: is.Rule = [(value) => typeof value === 'number' && value >= 0, 'a number of milliseconds'];
const INPUT_RULES = { message: is.anything, identity: is.object, attachments: is.anything, continueFrom: is.anything };
const ENV_RULES = { signal: is.abortSignal, timeoutMs: duration, traceId: is.string };
const OPTION_RULES = {
  ...ENV_RULES,
  correlationId: is.string,
  sessionId: is.wellFormed,
  identity: is.object,
  durable: is.object,
  env: is.object,
};

/** @internal */
export function readLaunch(
  callee: Callee,
  method: string,
  input: RunInput | string,
  options: RunOptions | undefined,
): Launch {
  const caller = `${callee.kind}.${method}`;
  const message: unknown = is.isObject(input) ? input.message : input;
  if (typeof message !== 'string' || !/\S/.test(message)) {
    throw new InvalidRunInputError(
      caller,
      is.isObject(input) ? `an object whose message is ${is.describe(message)}` : is.describe(input),
    );
  }
  if (message.length > MAX_VALUE_CHARS) {
    throw new AgentFootprintError('ERR_LIMIT', `The message is over the limit of ${MAX_VALUE_CHARS} characters.`);
  }
  if (typeof input !== 'string') is.checkOptions(caller, input, INPUT_RULES);
  const { identity, attachments, continueFrom } = typeof input === 'string' ? ({} as Partial<RunInput>) : input;
  if ((options ?? identity) === undefined && attachments === undefined && continueFrom === undefined)
    return { message };

  if (continueFrom !== undefined && callee.kind !== 'Agent')
    throw is.unsupported(caller, 'continueFrom', 'Only an Agent has a conversation.');
  if (attachments !== undefined && callee.kind !== 'Agent' && callee.kind !== 'LLMCall') {
    throw is.unsupported(caller, 'attachments', 'The runners in a composition pass text to each other.');
  }
  if (continueFrom !== undefined) checkConversation(continueFrom, callee.givenId);
  const begunWith = {
    message,
    attachments: attachments === undefined ? undefined : describeAttachments(`${caller}: \`attachments\``, attachments),
    earlier: continueFrom && { history: continueFrom.history, folded: continueFrom.folded },
  };
  return launchOf(
    caller,
    { input: begunWith, identity: identity ?? options?.identity ?? continueFrom?.identity },
    options,
  );
}

/** @internal A run that asks again for an answer to a conversation. */
export function readRetry(callee: Callee, conversation: AgentRunCheckpoint, options: RunOptions | undefined): Launch {
  checkConversation(conversation, callee.givenId);
  const { history, folded, originalInput, identity } = conversation;
  is.check("The conversation's `originalInput.message`", originalInput?.message, is.text);
  const input = { message: originalInput.message, earlier: { history, folded, isRetry: true } };
  return launchOf('Agent.resumeOnError', { input, identity: options?.identity ?? identity }, options);
}

/** @internal */
export function readResume(
  caller: string,
  core: Rebuilt<RunnerCore>,
  resumed: ResumeInput,
  options: ResumeOptions = {},
): Launch {
  is.checkOptions(caller, resumed, { checkpoint: is.anything, input: is.anything });
  is.checkOptions(caller, options, { ...OPTION_RULES, answers: is.object });
  const [{ checkpoint, input }, { answers, ...rest }] = [resumed, options];
  if (!is.isObject(checkpoint) || !is.listOf(is.string)[0](checkpoint.journal)) {
    throw invalidArgument(`${caller} needs the \`checkpoint\` of a paused run, but got ${misplaced(checkpoint)}.`);
  }
  if (rest.durable) checkDurable(rest.durable);
  is.check("The checkpoint's `version`", checkpoint.version ?? 0, is.anyNumber);
  const json = is.toJson('The answer', {
    version: checkpoint.version,
    journal: checkpoint.journal.join('\n'),
    pauseData: checkpoint.pauseData == null ? undefined : is.toJson('The checkpoint', checkpoint.pauseData),
    input,
    answers,
  });
  const resumption = core.use((runner) => runner.readCheckpoint(json, rest.durable?.key));
  const origin = core.use(() => resumption.origin() as Origin);
  const whose = (who?: MemoryIdentity): string => JSON.stringify([who?.tenant, who?.principal, who?.conversationId]);
  const isAnothers =
    (rest.identity && whose(rest.identity) !== whose(origin.identity)) ||
    (rest.sessionId ?? origin.sessionId) !== origin.sessionId;
  if (isAnothers)
    throw new AgentFootprintError(
      'ERR_RESUME_MISMATCH',
      'The checkpoint is of a run with another identity or session.',
    );
  return { ...launchOf(caller, origin, rest), resumption };
}

/** @internal */
export function launchOf(caller: string, origin: Origin, options: RunOptions | undefined): Launch {
  is.checkOptions(caller, (options ??= {}), OPTION_RULES);
  const { signal, timeoutMs = Infinity, correlationId, durable, env = {}, traceId = env.traceId } = options;
  is.checkOptions(`${caller}'s env`, env, ENV_RULES);
  const {
    input: { message, attachments, earlier },
    identity,
    sessionId = options.sessionId,
  } = origin;
  if (identity != null) is.checkOptions('The identity', identity, is.IDENTITY_RULES, 'conversationId');
  if (durable) checkDurable(durable);
  if (durable) requireFullBuild('A durable run');
  return {
    message,
    context: {
      traceId,
      correlationId,
      sessionId,
      identity: identity && Object.freeze({ ...identity }),
      attachments,
      earlier,
    },
    signals: [signal, env.signal],
    timeoutMs: Math.min(timeoutMs, env.timeoutMs ?? Infinity),
    durable: durable && { ...durable },
  };
}

let runsBegun = 0;

/** `run-<epoch ms>-<counter>`. The counter starts at random, so that two processes do not make the same id. */
export function makeRunId(): string {
  runsBegun ||= Math.floor(Math.random() * 2 ** 29);
  return `run-${Date.now()}-${++runsBegun}`;
}
