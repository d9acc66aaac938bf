// A request as the options of an AI SDK call.

import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4ToolCallPart,
} from '@ai-sdk/provider';
import type { LLMMessage } from '../generated/types.js';
import type { Attachment } from '../providers/attachments.js';
import type { LLMRequest } from '../providers/types.js';
import { echoOf } from './echo.js';
import { refusal } from './failures.js';

type AssistantParts = Extract<LanguageModelV4Message, { role: 'assistant' }>['content'];

export async function callOptions(
  name: string,
  model: LanguageModelV4,
  request: LLMRequest,
  settings: object,
): Promise<LanguageModelV4CallOptions> {
  const { tools = [], toolChoice, outputSchema, thinking } = request;
  if (thinking && model.specificationVersion !== 'v4')
    throw refusal(name, "This model's specification version has no setting for `thinking`. Use `providerOptions`.");
  return {
    ...settings,
    prompt: await promptOf(name, model, request),
    maxOutputTokens: request.maxTokens,
    temperature: request.temperature,
    stopSequences: request.stop?.slice(),
    // The schemas are copied, because ours are frozen and a model may adjust them in place.
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema, strict }) => ({
        type: 'function',
        name,
        description,
        inputSchema: structuredClone(inputSchema),
        ...(strict && { strict }),
      })),
      toolChoice: toolChoice ? { type: 'tool', toolName: toolChoice.name } : { type: 'auto' },
    }),
    ...(outputSchema && { responseFormat: { type: 'json', schema: structuredClone(outputSchema) } }),
    ...(thinking && { reasoning: thinking.budget <= 2048 ? 'low' : thinking.budget <= 16_384 ? 'medium' : 'high' }),
    abortSignal: request.signal,
  };
}

async function promptOf(
  name: string,
  model: LanguageModelV4,
  { systemPrompt, messages }: LLMRequest,
): Promise<LanguageModelV4Message[]> {
  const prompt: LanguageModelV4Message[] = systemPrompt ? [{ role: 'system', content: systemPrompt }] : [];
  for (const message of messages) {
    const { role, content, attachments = [], toolCallId = '', toolName = '' } = message;
    if (role === 'system') prompt.push({ role, content });
    else if (role === 'user') {
      const files = await Promise.all(attachments.map((attachment) => fileOf(name, model, attachment)));
      prompt.push({ role, content: [{ type: 'text', text: content }, ...files] });
    } else if (role === 'assistant') {
      const parts = assistantParts(message, model.provider);
      // Several vendors refuse an empty turn.
      if (parts.length > 0) prompt.push({ role, content: parts });
    } else {
      const result = { type: 'tool-result', toolCallId, toolName, output: { type: 'text', value: content } } as const;
      const last = prompt.at(-1);
      if (last?.role === 'tool') last.content.push(result);
      else prompt.push({ role, content: [result] });
    }
  }
  return prompt;
}

function assistantParts(
  { content, thinkingBlocks = [], toolCalls = [] }: LLMMessage,
  provider: string,
): AssistantParts {
  const reasoning = thinkingBlocks.flatMap((block): AssistantParts => {
    const echo = echoOf(block, provider);
    return echo ? [{ type: 'reasoning', text: block.content, providerOptions: echo.metadata }] : [];
  });
  const calls = toolCalls.map((call): LanguageModelV4ToolCallPart => {
    const providerOptions = echoOf(call, provider)?.metadata;
    return {
      type: 'tool-call',
      toolCallId: call.id,
      toolName: call.name,
      input: structuredClone(call.args),
      providerOptions,
    };
  });
  const layout = echoOf(toolCalls[0], provider)?.layout;
  // The layout no longer holds if the text has been changed since, as by redaction.
  if (layout?.reduce((sum, slot) => sum + ('length' in slot ? slot.length : 0), 0) !== content.length)
    return [...reasoning, ...(content === '' ? [] : [{ type: 'text', text: content } as const]), ...calls];

  let used = 0;
  const placed = layout.flatMap((slot): AssistantParts => {
    if (slot.type !== 'text') return (slot.type === 'reasoning' ? reasoning : calls).splice(0, 1);
    return [{ type: 'text', text: content.slice(used, (used += slot.length)), providerOptions: slot.metadata }];
  });
  return [...reasoning, ...placed, ...calls];
}

async function fileOf(name: string, model: LanguageModelV4, attachment: Attachment): Promise<LanguageModelV4FilePart> {
  const { mediaType } = attachment;
  const isTagged = model.specificationVersion === 'v4';
  if ('data' in attachment)
    return {
      type: 'file',
      mediaType,
      data: (isTagged ? { type: 'data', data: attachment.data } : attachment.data) as never,
    };
  if (!takesUrl(await model.supportedUrls, attachment)) {
    // The AI SDK would download it. Nothing here fetches a URL that a user may have chosen.
    throw refusal(
      name,
      `This model does not take an attachment of type ${mediaType} from that URL. Pass its bytes as \`data\`.`,
    );
  }
  const url = new URL(attachment.url);
  // Parsing escapes some characters, which would make a `gs://` URL name another object.
  const originalUrl = url.href === attachment.url ? undefined : attachment.url;
  return {
    type: 'file',
    mediaType,
    data: (isTagged ? { type: 'url', url, originalUrl } : url) as never,
  };
}

/** The keys are media types, in which `*` stands for any subtype or for any type at all. */
function takesUrl(
  supported: Record<string, RegExp[]> | undefined,
  { mediaType, url }: { mediaType: string; url: string },
): boolean {
  const fitting = ['*', '*/*', mediaType.replace(/\/.*/, '/*'), mediaType].map((type) => type.toLowerCase());
  return Object.entries(supported ?? {}).some(
    ([type, patterns]) => fitting.includes(type.toLowerCase()) && patterns.some((pattern) => url.search(pattern) >= 0),
  );
}
