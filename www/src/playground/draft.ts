// What the playground's form holds. It outlives a visit to the viewer, and not a reload.

import { Observable } from '../store/observable.js';
import { SCENARIOS } from './scenarios.js';
import type { AgentSetup } from './setup.js';

export interface Draft extends AgentSetup {
  readonly isScripted: boolean;
}

export const draft = new Observable<Draft>({ ...SCENARIOS[0].setup, isScripted: true });

export const editDraft = (change: Partial<Draft>): void => draft.set({ ...draft.get(), ...change });
