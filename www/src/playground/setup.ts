// What the playground builds a runner from. It rides in the recording, so that a file can be forked in any browser.

import { fieldsOf, numberOf } from '../run/values.js';

export const SETUP_ROW = 'Playground';

export interface Passage {
  readonly id: string;
  readonly text: string;
}

export interface SkillSetup extends Passage {
  readonly description: string;
  readonly tools: readonly string[];
}

/** US dollars for a million tokens. */
export interface Prices {
  readonly input: number;
  readonly output: number;
}

export interface AgentSetup {
  readonly scenario: string;
  readonly question: string;
  readonly prompt: string;
  readonly facts: readonly Passage[];
  readonly skills: readonly SkillSetup[];
  readonly tools: readonly string[];
  /** With any, the runner is a `Parallel` of one agent for each subject. */
  readonly reviewers: readonly string[];
  /** With any, the agent retrieves those that are at least `threshold` alike to the question. */
  readonly documents: readonly Passage[];
  readonly threshold: number;
}

/** It never holds an address or a key: a file must not choose where a key is sent. */
export interface Setup extends AgentSetup {
  readonly isScripted: boolean;
  readonly model: string;
  readonly prices?: Prices;
  /** The run had edits that a runner built from this setup would lack. */
  readonly isFork?: boolean;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isListOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(isItem);
const isPassage = (value: unknown): boolean => isText(fieldsOf(value).id) && isText(fieldsOf(value).text);
const isSkill = (value: unknown): boolean =>
  isPassage(value) && isText(fieldsOf(value).description) && isListOf(fieldsOf(value).tools, isText);

export function readSetup(row: unknown): Setup | undefined {
  const { scenario, question, prompt, model, facts, documents, skills, tools, reviewers, isScripted, prices } =
    fieldsOf(row);
  const isWhole =
    [scenario, question, prompt, model].every(isText) &&
    [facts, documents].every((list) => isListOf(list, isPassage)) &&
    [tools, reviewers].every((list) => isListOf(list, isText)) &&
    isListOf(skills, isSkill) &&
    numberOf(fieldsOf(row).threshold) !== undefined &&
    typeof isScripted === 'boolean' &&
    (prices === undefined || ['input', 'output'].every((kind) => numberOf(fieldsOf(prices)[kind]) !== undefined));
  return isWhole ? (row as Setup) : undefined;
}
