// Injected into the CommonJS build in place of the globals, which Jest's jsdom environment lacks.

export { TextDecoder, TextEncoder } from 'node:util';
