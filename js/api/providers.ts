export type { CacheMarker, LLMMessage, LLMResponse, Role, ThinkingBlock, ToolCall, Usage } from '../generated/types.js';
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
export type { Attachment } from '../providers/attachments.js';
export type { HttpProviderOptions } from '../providers/http.js';
export { type LatencyMs, mock, MockProvider, type MockProviderOptions, type MockReply } from '../providers/mock.js';
export { openai, OpenAIProvider, type OpenAIProviderOptions } from '../providers/openai.js';
export type * from '../providers/types.js';
export {
  gatedTools,
  skillScopedTools,
  staticTools,
  type ToolDispatchContext,
  type ToolProvider,
} from '../tools/providers.js';
