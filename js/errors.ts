// The errors that the library throws. Each has a stable `code`.

import type { AgentRunCheckpoint } from './agent/conversation.js';
import type { Divergence } from './generated/types.js';
import type { RunnerPauseOutcome } from './guards/pause.js';
import type { Recording } from './observe/record-run.js';

const BRAND: unique symbol = Symbol.for('agentfootprint-wasm.error');

/** What went wrong, as a word that stays the same across releases. */
export type ErrorCode =
  /** `TypeError`: An argument or definition is wrong. For `maxFacts` it is a `RangeError` */
  | 'ERR_INVALID_ARGUMENT'
  /** `TypeError`: An option is unknown or not implemented */
  | 'ERR_UNSUPPORTED_OPTION'
  /** `InvalidRunInputError`: The input has no non-blank message */
  | 'ERR_INVALID_RUN_INPUT'
  /** `RunAbortedError`: The run was aborted */
  | 'ERR_RUN_ABORTED'
  /** `RunAbortedError`: `timeoutMs` passed, or a signal aborted with a `TimeoutError` */
  | 'ERR_RUN_TIMEOUT'
  /** "The latest run" was asked for after runs overlapped */
  | 'ERR_AMBIGUOUS_RUN'
  /** `configure`, a tool provider, `apiKey`, or a function of a composition or chart threw, or gave an unusable value */
  | 'ERR_CALLBACK'
  /** A branch of a `Parallel` failed. `failures` lists `{ branchId, code, message }` */
  | 'ERR_BRANCH_FAILED'
  /** A size limit was passed */
  | 'ERR_LIMIT'
  /** `PolicyHaltError`: A permission checker said `halt` */
  | 'ERR_POLICY_HALT'
  /** `MessageDeniedError`: Middleware denied the message or the answer */
  | 'ERR_MESSAGE_DENIED'
  /** `OutputSchemaError`: The answer is not JSON, or fails the output schema */
  | 'ERR_OUTPUT_SCHEMA'
  /** `NoConversationError`: `followUp` has nothing to continue */
  | 'ERR_NO_CONVERSATION'
  /** `ConversationMismatchError`: The conversation is that of an agent with another id */
  | 'ERR_CONVERSATION_MISMATCH'
  /** `CompactionUnmeasurableError`: A window goes by tokens, and the provider reports none */
  | 'ERR_COMPACTION_UNMEASURABLE'
  /** A run paused where only an answer will do, as in `runTyped` or `fork` */
  | 'ERR_PAUSED'
  /** `PendingQuestionError`: The agent's last `run()` is paused */
  | 'ERR_PENDING_QUESTION'
  /** `DecisionRequiredError`: An `ask` or a `checkIn` was resumed without a decision */
  | 'ERR_DECISION_REQUIRED'
  /** `PauseAnswerRequiredError`: An `askHuman` or an interrupted call was resumed without its answer */
  | 'ERR_PAUSE_ANSWER_REQUIRED'
  /** The checkpoint or stored run does not fit this runner, identity or store */
  | 'ERR_RESUME_MISMATCH'
  /** A checkpoint or stored run was cut or changed */
  | 'ERR_JOURNAL_DAMAGED'
  /** Its format is of a later release */
  | 'ERR_JOURNAL_TOO_NEW'
  /** A durable key was begun with another input or identity */
  | 'ERR_KEY_REUSED'
  /** Another caller is advancing that key. See `retryAfterMs` */
  | 'ERR_RUN_CLAIMED'
  /** Another caller has taken the key over */
  | 'ERR_CLAIM_LOST'
  /** A run store or a memory store failed */
  | 'ERR_STORE'
  /** An embedder failed, or gave no usable vector */
  | 'ERR_EMBEDDER'
  /** Stored vectors are of another embedder */
  | 'ERR_EMBEDDER_MISMATCH'
  /** `ProviderError`: The server refused or reported an error, there is no key, or your provider threw */
  | 'ERR_PROVIDER'
  /** `ProviderError`: `fetch` failed */
  | 'ERR_PROVIDER_UNREACHABLE'
  /** `ProviderError`: The server was silent for the provider's `timeout` */
  | 'ERR_PROVIDER_TIMEOUT'
  /** `ProviderError`: The reply ended early */
  | 'ERR_STREAM_CUT_OFF'
  /** `ProviderError`: The reply does not parse */
  | 'ERR_MALFORMED_REPLY'
  /** `ContextWindowExceededError`: The server says that the request is too long. `isContextWindowExceeded` tests for it */
  | 'ERR_CONTEXT_WINDOW_EXCEEDED'
  /** `TypeError`: Your provider gave a response or chunk of the wrong shape */
  | 'ERR_PROVIDER_CONTRACT'
  /** `CircuitOpenError`: A circuit breaker refused the call */
  | 'ERR_CIRCUIT_OPEN'
  /** An MCP server could not be reached, ended, refused, or broke the protocol */
  | 'ERR_MCP'
  /** An MCP server was silent for the client's `timeout` */
  | 'ERR_MCP_TIMEOUT'
  /** An MCP tool's result has `isError` */
  | 'ERR_MCP_TOOL'
  /** The MCP client is closed */
  | 'ERR_MCP_CLOSED'
  /** `openRecording` was given something else */
  | 'ERR_NOT_A_RECORDING'
  /** The recording is empty or ends early */
  | 'ERR_RECORDING_TRUNCATED'
  /** Its checksum or syntax is wrong, or its bytes were handled as text */
  | 'ERR_RECORDING_DAMAGED'
  /** It is over a limit, on export or on opening */
  | 'ERR_RECORDING_TOO_LARGE'
  /** Its format is of a later release */
  | 'ERR_RECORDING_TOO_NEW'
  /** A recording to explain was not made by this package's `recordRun`, or saw no run */
  | 'ERR_NO_JOURNAL'
  /** The runner parted from the recording before the call to fork. See `divergence` */
  | 'ERR_DIVERGED'
  /** A fork reached a tool call that was not recorded. See `toolName` and `args` */
  | 'ERR_UNRECORDED_TOOL_CALL'
  /** `/slim` was used before `init()` or `initViews()`, `init()` failed, or the feature needs `full.wasm` */
  | 'ERR_NOT_INITIALIZED'
  /** The WebAssembly instance trapped */
  | 'ERR_INSTANCE_LOST'
  /** A runner's chart is inconsistent, which is a bug in the library */
  | 'ERR_INVALID_CHART';

/**
 * The base of every error that the library throws. `instanceof` also recognises its `TypeError`s and
 * `RangeError`s, and errors from another copy of the package.
 */
export class AgentFootprintError extends Error {
  /** Names the kind of error in a stack trace. Compare `code` to tell errors apart. */
  override name = 'AgentFootprintError';
  /** What went wrong. Unlike the message, it stays the same across releases. */
  readonly code: ErrorCode;
  /** On a run's failure: the tokens of the model calls that had finished. */
  declare readonly usage?: { readonly input: number; readonly output: number };
  /** On an agent's failure: the conversation so far, for `resumeOnError` or `continueFrom`. */
  declare readonly checkpoint?: AgentRunCheckpoint;
  /** With `ERR_PAUSED` from `runTyped`. */
  declare readonly outcome?: RunnerPauseOutcome;
  /** With `ERR_RUN_CLAIMED`: when the claim lapses, unless its holder renews it. From a server: the wait it asked for. */
  declare readonly retryAfterMs?: number;
  /** After a fallback: how each provider that was asked failed, in order. The last is this error. */
  declare readonly providerFailures?: readonly {
    readonly provider: string;
    readonly code: ErrorCode;
    readonly status?: number;
    readonly message: string;
  }[];
  /** With `ERR_BRANCH_FAILED`. */
  declare readonly failures?: readonly {
    readonly branchId: string;
    readonly code: ErrorCode;
    readonly message: string;
  }[];
  /** With `ERR_DIVERGED` from `fork`. */
  declare readonly divergence?: Divergence;
  /** With `ERR_UNRECORDED_TOOL_CALL`: the call that stopped the fork. */
  declare readonly toolName?: string;
  /** With `ERR_UNRECORDED_TOOL_CALL`: the arguments of that call. */
  declare readonly args?: unknown;
  /** With `ERR_MCP`: the HTTP status, if there is one. */
  declare readonly status?: number;
  /** With `ERR_MCP`: the JSON-RPC error code, if there is one. */
  declare readonly rpcCode?: number;
  /** From `fork`: how far it got. */
  declare readonly recording?: Recording;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    try {
      if (this !== AgentFootprintError) return Function.prototype[Symbol.hasInstance].call(this, value);
      return value instanceof Object && BRAND in value;
    } catch {
      // A proxy can throw at being asked, and this is asked of users' thrown values while wasm runs.
      return false;
    }
  }
}

/** The input of `run` or `start` has no usable message. */
export class InvalidRunInputError extends AgentFootprintError {
  override name = 'InvalidRunInputError';
  /** The runner and method that were called, such as `Agent.run`. */
  readonly runner: string;
  /** What kind of value was passed. The value itself is not repeated. */
  readonly received: string;

  constructor(runner: string, received: string) {
    super('ERR_INVALID_RUN_INPUT', `${runner} needs a non-blank string or { message }, but got ${received}.`);
    this.runner = runner;
    this.received = received;
  }
}

/** The run was stopped. Its `name` is `AbortError` or `TimeoutError`, as with `fetch`. */
export class RunAbortedError extends AgentFootprintError {
  override name = this.code === 'ERR_RUN_TIMEOUT' ? 'TimeoutError' : 'AbortError';
  /** What the model had streamed of the reply that it was giving. */
  declare readonly partialText?: string;
}

/** A model call failed. If the provider's own code threw, `cause` is what it threw, unless that quotes a key. */
export class ProviderError extends AgentFootprintError {
  override name = 'ProviderError';
  /** The `name` of the provider that failed. */
  declare readonly provider: string;
  /** The HTTP status, if there was one. */
  declare readonly status?: number;
  /** The vendor's own code for the error. */
  declare readonly vendorCode?: string;
  /** Under `withRetry`: whether the same request may succeed later, if that is known. */
  declare readonly retryable?: boolean;
  /** How long the server asked us to wait. */
  declare readonly retryAfterMs?: number;
}

/** A circuit breaker refused the call. `cause` is the failure that opened it. */
export class CircuitOpenError extends ProviderError {
  override name = 'CircuitOpenError';
  /** When calls are let through again, in ms since the epoch. */
  declare readonly retryAfter: number;
}

/** The vendor refused a request for being too long. */
export class ContextWindowExceededError extends ProviderError {
  override name = 'ContextWindowExceededError';
  /** The most that the model takes, if the vendor said. */
  declare readonly limitTokens?: number;
  /** The size of the request, if the vendor said. */
  declare readonly actualTokens?: number;
}

/** No Ollama server answered. */
export class OllamaUnavailableError extends ProviderError {
  override name = 'OllamaUnavailableError';
}

/** Whether the vendor refused a request for being too long. */
export function isContextWindowExceeded(error: unknown): error is ContextWindowExceededError {
  return error instanceof AgentFootprintError && error.code === 'ERR_CONTEXT_WINDOW_EXCEEDED';
}

/** A built-in error that is also one of ours. */
export function branded(Kind: typeof TypeError, code: ErrorCode, message: string): AgentFootprintError {
  return Object.defineProperty(Object.assign(new Kind(message), { code }), BRAND, { value: true });
}

export function invalidArgument(message: string): AgentFootprintError {
  return branded(TypeError, 'ERR_INVALID_ARGUMENT', message);
}

/** An error as the core reports it. */
export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  readonly fields?: { readonly provider?: string } & Pick<AgentFootprintError, 'providerFailures'>;
  /** The slot of a value that the user's code threw. */
  readonly cause?: number;
}

/** The error for a fault that is no guard's. */
export function errorOf({ code, message, fields }: Fault, options?: ErrorOptions): AgentFootprintError {
  const chain = fields?.providerFailures && { providerFailures: fields.providerFailures };
  if (code === 'ERR_INVALID_ARGUMENT' || code === 'ERR_PROVIDER_CONTRACT')
    return Object.assign(branded(TypeError, code, message), chain);
  if (code === 'ERR_RUN_ABORTED' || code === 'ERR_RUN_TIMEOUT')
    return Object.assign(new RunAbortedError(code, message, options), fields);
  if (fields?.provider === undefined) return Object.assign(new AgentFootprintError(code, message, options), fields);
  if (code === 'ERR_CIRCUIT_OPEN') return Object.assign(new CircuitOpenError(code, message, options), fields);
  // One of our providers, wrapped in the user's own, has said it all already.
  if (options?.cause instanceof ProviderError && Object.isExtensible(options.cause))
    return Object.assign(options.cause, chain);
  if (code === 'ERR_CONTEXT_WINDOW_EXCEEDED') {
    return Object.assign(new ContextWindowExceededError(code, message, options), fields);
  }
  if (code === 'ERR_PROVIDER_UNREACHABLE' && fields.provider === 'ollama') {
    const advice = 'Start it with `ollama serve`, or set `baseURL`.';
    return Object.assign(new OllamaUnavailableError(code, `${message}. ${advice}`, options), fields);
  }
  const vendor = ['OpenAI', 'Anthropic', 'Gemini', 'Ollama', 'Bedrock'].find((name) =>
    fields.provider?.split('-').includes(name.toLowerCase()),
  );
  return Object.assign(new ProviderError(code, message, options), fields, { name: `${vendor ?? ''}ProviderError` });
}
