// Middleware: the user's say on each message and each tool call.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { LLMMessage, MemoryIdentity, MiddlewareDefinition, MiddlewareHook } from '../generated/types.js';
import type { Slots } from '../host/slots.js';

/** Lets it pass, as it is or with `value` in its place. */
export interface Allow<Value = never> {
  /** Tells it from the other verdicts. */
  readonly kind: 'allow';
  /** What passes in place of the original. */
  readonly value?: Value;
  /** The reason for a replacement, which events show in place of the value. */
  readonly why?: string;
}

/** Stops it. The model is told the reason, in place of a tool's result. */
export interface Deny {
  /** Tells it from the other verdicts. */
  readonly kind: 'deny';
  /** Why it was stopped. */
  readonly reason: string;
}

/** Pauses the run until a person decides. */
export interface Ask {
  /** Tells it from the other verdicts. */
  readonly kind: 'ask';
  /** What the person is shown. */
  readonly payload: { readonly question: string; readonly detail?: unknown };
}

interface CommonContext {
  /** The conversation so far. */
  readonly history: readonly LLMMessage[];
  /** Only if the caller gave one. */
  readonly identity?: MemoryIdentity;
  /** Aborts when the run does. */
  readonly signal: AbortSignal;
}

/** What a tool middleware is told. */
export interface ToolMiddlewareContext extends CommonContext {
  /** The tool that the model called. */
  readonly toolName: string;
  /** The tool's `source`, such as the name of an MCP server. */
  readonly toolSource?: string;
  /** The id of the call. */
  readonly toolCallId: string;
  /** Counts model calls from 1. */
  readonly iteration: number;
  /** The call's arguments. */
  readonly args: Readonly<Record<string, unknown>>;
}

/** What `onToolResult` is told. `result` is a string, or what JSON makes of any other value. */
export interface ToolResultContext extends ToolMiddlewareContext {
  /** What the call gave. */
  readonly result: unknown;
  /** Set if the call failed. */
  readonly error?: true;
}

/** What a message middleware is told. */
export interface MessageMiddlewareContext extends CommonContext {
  /** `input` for the user's message, and `output` for the model's answer. */
  readonly phase: 'input' | 'output';
  /** The message's text. */
  readonly content: string;
}

type Awaitable<T> = T | PromiseLike<T>;

/** Reviews tool calls and their results. A hook that throws, or gives anything else, denies. */
export interface ToolMiddleware {
  /** Names it in events and errors. */
  readonly name: string;
  /** Before a call: lets it run, replaces its arguments, denies it, or has a person decide. */
  onToolCall?(context: ToolMiddlewareContext): Awaitable<Allow<Readonly<Record<string, unknown>>> | Deny | Ask>;
  /** After a call: lets the model have the result, replaces it, or withholds it. */
  onToolResult?(context: ToolResultContext): Awaitable<Allow<unknown> | Deny>;
}

/** Reviews the user's message and the final answer. A hook that throws, or gives anything else, denies. */
export interface MessageMiddleware {
  /** Names it in events and errors. */
  readonly name: string;
  /** Lets a message pass, replaces its text, or denies it. */
  onMessage(context: MessageMiddlewareContext): Awaitable<Allow<string> | Deny>;
}

/** Lets it pass. A replacement needs a `why`, which events show in place of the value. */
export function allow(): Allow;
export function allow<Value>(value: Value, why: string): Allow<Value>;
export function allow(...replacement: [value?: unknown, why?: string]): Allow<unknown> {
  // A redactor that gave nothing must not let the original through.
  if (replacement.length === 0) return { kind: 'allow' };
  const [value, why] = replacement;
  is.check('allow(): the replacement', value, [(given) => given !== undefined, 'a value']);
  is.check('allow(): `why`', why, is.text);
  return { kind: 'allow', value, why };
}

/** Stops a message, a tool call or a tool's result. */
export function deny(reason: string): Deny {
  is.check('deny(): the reason', reason, is.text);
  return { kind: 'deny', reason };
}

/** Has a person decide on a tool call. */
export function ask(payload: Ask['payload']): Ask {
  is.checkOptions('ask()', payload, { question: is.text, detail: is.anything }, 'question');
  return { kind: 'ask', payload: { ...payload } };
}

export type Moment = keyof MiddlewareDefinition;

const HOOKS = { input: 'onMessage', output: 'onMessage', beforeTool: 'onToolCall', afterTool: 'onToolResult' } as const;

type Middleware = { readonly name: string } & Partial<Record<(typeof HOOKS)[Moment], (context: never) => unknown>>;

/** A middleware at one moment. */
export type Placement = readonly [Moment, Middleware];

/** Those of `moments` for which the middleware has a hook, of which there must be one. */
export function place(where: string, middleware: Middleware, ...moments: Moment[]): Placement[] {
  const rules = { name: is.text, onMessage: is.func, onToolCall: is.func, onToolResult: is.func };
  is.checkFields(`${where}: a middleware`, middleware, rules, 'name');
  // A misspelt hook would be a guard that never runs.
  const names = [...Object.keys(middleware), ...Object.getOwnPropertyNames(Object.getPrototypeOf(middleware) ?? {})];
  const stray = names.find((name) => /^on[_-]?(tool|message)/i.test(name) && !Object.hasOwn(rules, name));
  if (stray) throw is.unsupported(where, stray, 'The hooks are onToolCall, onToolResult and onMessage.');
  const placed = moments.filter((moment) => middleware[HOOKS[moment]] !== undefined);
  if (placed.length > 0) return placed.map((moment) => [moment, middleware]);
  const wanted = [...new Set(moments.map((moment) => HOOKS[moment]))].join(' or ');
  throw invalidArgument(`${where}: the middleware '${middleware.name}' has no ${wanted}.`);
}

export function describeMiddleware(placements: readonly Placement[], slots: Slots): MiddlewareDefinition {
  const at = (wanted: Moment): MiddlewareHook[] =>
    placements
      .filter(([moment]) => moment === wanted)
      .map(([, middleware]) => ({
        name: middleware.name,
        slot: slots.add(middleware[HOOKS[wanted]]?.bind(middleware)),
      }));
  return { input: at('input'), beforeTool: at('beforeTool'), afterTool: at('afterTool'), output: at('output') };
}
