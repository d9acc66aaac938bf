export type { CacheMarker, LLMMessage, LLMResponse, Role, ThinkingBlock, ToolCall, Usage } from '../generated/types.js';
export { OllamaUnavailableError } from '../errors.js';
export { type McpClient, mcpClient } from '../mcp/client.js';
export * from '../mcp/mock.js';
export type {
  McpClientOptions,
  McpHttpTransport,
  McpSdkClient,
  McpStdioTransport,
  McpThrottleOptions,
  McpTransport,
} from '../mcp/options.js';
export * from '../memory/openai-embedder.js';
export * from '../providers/anthropic.js';
export type { Attachment } from '../providers/attachments.js';
export * from '../providers/azure.js';
export * from '../providers/bedrock.js';
export * from '../providers/create.js';
export * from '../providers/gemini.js';
export type { HttpProviderOptions } from '../providers/http.js';
export { type LatencyMs, mock, MockProvider, type MockProviderOptions, type MockReply } from '../providers/mock.js';
export * from '../providers/ollama.js';
export {
  browserOpenai,
  BrowserOpenAIProvider,
  type BrowserOpenAIProviderOptions,
  openai,
  OpenAIProvider,
  type OpenAIProviderOptions,
  openaiResponses,
  OpenAIResponsesProvider,
} from '../providers/openai.js';
export * from '../providers/thinking.js';
export type * from '../providers/types.js';
export {
  gatedTools,
  skillScopedTools,
  staticTools,
  type ToolDispatchContext,
  type ToolProvider,
} from '../tools/providers.js';
