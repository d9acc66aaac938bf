export * from '../memory/contract/index.js';
