// What a reply must bring back in the next request, such as the signatures of its reasoning. It rides in `providerMeta`.

import type { SharedV4ProviderMetadata } from '@ai-sdk/provider';

/** One part of a reply. Reasoning and tool calls are kept elsewhere, and a text is a run of the message's content. */
export type Slot =
  | { readonly type: 'reasoning' | 'tool-call' }
  | { readonly type: 'text'; readonly length: number; readonly metadata?: SharedV4ProviderMetadata };

export interface Echo {
  /** The `provider` of the model that said it. No other is sent it. */
  readonly provider: string;
  readonly metadata?: SharedV4ProviderMetadata;
  /** On a reply's first tool call, if its parts were not simply reasoning, plain text and calls in that order. */
  readonly layout?: readonly Slot[];
}

export function echoOf(
  carrier: { readonly providerMeta?: Readonly<Record<string, unknown>> } | undefined,
  provider: string,
): Echo | undefined {
  const echo = carrier?.providerMeta?.aiSdk as Echo | undefined;
  return echo?.provider === provider ? echo : undefined;
}
