// The types by which a listener's event is narrowed from its subscription string.

import { EVENT_NAMES, type EventPayloads } from '../generated/events.js';
import type { EventMeta } from '../generated/types.js';

/** The type of any of the library's events. */
export type AgentfootprintEventType = keyof EventPayloads;

/** An event: what happened, and when and where. */
export interface EventEnvelope<Type extends string = string, Payload = unknown> {
  /** The event's name, such as `agentfootprint.stream.token`. */
  readonly type: Type;
  /** What happened. Its fields depend on `type`. */
  readonly payload: Readonly<Payload>;
  /** When it happened, and in which run and stage. */
  readonly meta: Readonly<EventMeta>;
}

/** Each of the library's events, by type. */
export type AgentfootprintEventMap = { [Type in AgentfootprintEventType]: EventEnvelope<Type, EventPayloads[Type]> };

/** Any of the library's events. Comparing `type` narrows `payload`. */
export type AgentfootprintEvent = AgentfootprintEventMap[AgentfootprintEventType];

/** An exact type, `agentfootprint.<domain>.*`, `*`, or a name of your own. */
export type Subscription =
  AgentfootprintEventType | `agentfootprint.${keyof typeof EVENT_NAMES}.*` | '*' | (string & {});

/** The events that a subscription gets. */
export type EventOf<Pattern extends string> = Pattern extends AgentfootprintEventType
  ? AgentfootprintEventMap[Pattern]
  : Pattern extends '*'
    ? AgentfootprintEvent
    : Pattern extends `agentfootprint.${infer Domain extends keyof typeof EVENT_NAMES}.*`
      ? AgentfootprintEventMap[Extract<AgentfootprintEventType, `agentfootprint.${Domain}.${string}`>]
      : EventEnvelope<string, Record<string, unknown>>;

/** What it throws, or rejects with, is ignored. */
export type Listener<Pattern extends string> = (event: EventOf<Pattern>) => unknown;

/** How a listener is subscribed. */
export interface ListenOptions {
  /** Unsubscribes after the first event. */
  readonly once?: boolean;
  /** Aborting it unsubscribes. */
  readonly signal?: AbortSignal;
}

/** The type of every event of the library. */
export const ALL_EVENT_TYPES: readonly AgentfootprintEventType[] = /* @__PURE__ */ (() =>
  Object.values(EVENT_NAMES).flatMap((domain): AgentfootprintEventType[] => Object.values(domain)))();
