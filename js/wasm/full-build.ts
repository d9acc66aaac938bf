// Telling a user of core.wasm what it lacks.

import { AgentFootprintError } from '../errors.js';
import { instance } from './instance.js';

export function requireFullBuild(what: string): void {
  if (instance().call((exports) => 'isFullBuild' in exports)) return;
  const message = `${what} is not in core.wasm. Pass agentfootprint-wasm/full.wasm to init() instead.`;
  throw new AgentFootprintError('ERR_NOT_INITIALIZED', message);
}
