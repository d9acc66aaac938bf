export { aiSdk } from '../ai-sdk/provider.js';
export type * from '../ai-sdk/types.js';
