export { encodeSSE } from '../sse/frames.js';
export type { SSEOptions } from '../sse/options.js';
export * from '../sse/stream.js';
