// Well-known ways of combining model calls. Each gives a runner.

import { describeModel } from '../agent/model.js';
import * as is from '../check.js';
import type { PatternShape } from '../generated/types.js';
import type { Slots } from '../host/slots.js';
import type { LLMProvider } from '../providers/types.js';
import type { RunnerLike } from '../runner/catalog.js';
import { type Runner, RUNNER_RULES, type RunnerOptions } from '../runner/runner.js';
import { Loop } from './loop.js';
import { type MergeFn, mergeWithFn, mergeWithLLM, type MergeWithLLMOptions, Parallel } from './parallel.js';
import { addChild, blueprintOf, type Child, describeChild } from './parts.js';
import { Sequence } from './sequence.js';

/** The model that a pattern's calls go to. */
export interface PatternOptions extends RunnerOptions {
  /** The provider of the pattern's calls. */
  readonly provider: LLMProvider;
  /** The model's name, as the provider knows it. */
  readonly model: string;
  /** How freely the model samples. 0 is the most repeatable. */
  readonly temperature?: number;
  /** The most tokens of one reply. */
  readonly maxTokens?: number;
}

interface Concurrent {
  /** How many calls may run at once. All of them by default. */
  readonly concurrency?: number;
}

/** What `selfConsistency` takes. The temperature is 0.7 by default. */
export interface SelfConsistencyOptions extends PatternOptions, Concurrent {
  /** The system prompt of each sample. */
  readonly systemPrompt: string;
  /** How many times to ask. */
  readonly samples: number;
  /** What of an answer is voted on. The whole, trimmed, by default. */
  readonly extract?: (answer: string) => string;
}

/** What `reflection` takes. */
export interface ReflectionOptions extends PatternOptions {
  /** The system prompt of the call that proposes and revises. */
  readonly proposerPrompt: string;
  /** The system prompt of the call that critiques. */
  readonly criticPrompt: string;
  /** `DONE` by default. */
  readonly untilCritiqueContains?: string;
  /** 3 by default. */
  readonly maxIterations?: number;
}

/** What `debate` takes. */
export interface DebateOptions extends PatternOptions {
  /** The system prompt of the side that speaks first. */
  readonly proposerPrompt: string;
  /** The system prompt of the side that replies. */
  readonly criticPrompt: string;
  /** The system prompt of the judge. */
  readonly judgePrompt: string;
  /** 1 by default. */
  readonly rounds?: number;
}

/** What `mapReduce` takes. */
export interface MapReduceOptions extends PatternOptions, Concurrent {
  /** The system prompt of each shard's call. */
  readonly mapPrompt: string;
  /** How many shards there are, and so how many calls. */
  readonly shardCount: number;
  /** A missing shard is empty. More than `shardCount` fail the run, since part of the input would go unread. */
  readonly split: (input: string, shardCount: number) => readonly string[];
  /** Merges the shards' answers, with a function or a model. */
  readonly reduce:
    { readonly kind: 'fn'; readonly fn: MergeFn } | { readonly kind: 'llm'; readonly opts: MergeWithLLMOptions };
}

/** What `tot` takes. The temperature is 0.7 by default. */
export interface ToTOptions extends PatternOptions, Concurrent {
  /** The system prompt of each thought. */
  readonly thoughtPrompt: string;
  /** How many levels there are. */
  readonly depth: number;
  /** How many thoughts are asked for at each level. */
  readonly branchingFactor: number;
  /** Higher is better. */
  readonly score: (thought: string) => number | Promise<number>;
  /** How many thoughts of a level are kept. 1 by default. */
  readonly beamWidth?: number;
}

/** What `swarm` takes. */
export interface SwarmOptions extends RunnerOptions {
  /** Those that `route` picks from, by id. There must be at least two. */
  readonly agents: readonly { readonly id: string; readonly name?: string; readonly runner: RunnerLike }[];
  /** Names the agent that gets the message. `done`, undefined or an unknown id ends the run. */
  readonly route: (input: { readonly message: string }) => string | undefined | Promise<string | undefined>;
  /** The most agents that run one after another. 10 by default. */
  readonly maxHandoffs?: number;
}

const MOST_BRANCHES = 10_000;
const MOST_PASSES = 500;

function within(least: number, most: number): is.Rule {
  return [
    (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
    `an integer from ${least} to ${most}`,
  ];
}

function check<T extends PatternOptions>(
  name: string,
  options: T,
  more: is.Rules<Omit<T, keyof PatternOptions>>,
  ...required: string[]
): void {
  const rules = {
    ...RUNNER_RULES,
    provider: is.object,
    model: is.text,
    temperature: is.finite,
    maxTokens: is.positiveInteger,
  };
  is.checkOptions<PatternOptions>(
    `${name}()`,
    options,
    { ...rules, ...more },
    'provider',
    'model',
    ...(required as never[]),
  );
}

const KINDS = { Sequence, Parallel, Loop };

function pattern(
  kind: keyof typeof KINDS,
  id: string,
  name: string,
  options: PatternOptions & Concurrent,
  shape: (slots: Slots) => PatternShape,
): Runner {
  const own = { ...options, id: options.id ?? id, name: options.name ?? name };
  return new KINDS[kind](
    blueprintOf(kind, own, [], (identity, catalog) => ({
      pattern: { identity, model: describeModel(own, catalog), concurrency: own.concurrency, shape: shape(catalog) },
    })),
  );
}

/** Asks several times at once, and gives the most frequent answer. */
export function selfConsistency(options: SelfConsistencyOptions): Runner {
  const rules = {
    systemPrompt: is.string,
    samples: within(2, MOST_BRANCHES),
    extract: is.func,
    concurrency: is.positiveInteger,
  };
  check('selfConsistency', options, rules, 'systemPrompt', 'samples');
  const { systemPrompt: prompt, samples, extract, temperature = 0.7 } = options;
  return pattern('Parallel', 'self-consistency', 'SelfConsistency', { ...options, temperature }, (slots) => ({
    selfConsistency: { prompt, samples, extract: slots.addOptional(extract) },
  }));
}

/** Proposes, critiques and revises until the critic is content. It gives the last proposal. */
export function reflection(options: ReflectionOptions): Runner {
  const rules = {
    proposerPrompt: is.string,
    criticPrompt: is.string,
    untilCritiqueContains: is.text,
    maxIterations: within(1, MOST_PASSES),
  };
  check('reflection', options, rules, 'proposerPrompt', 'criticPrompt');
  const { proposerPrompt, criticPrompt, untilCritiqueContains: marker = 'DONE', maxIterations: passes = 3 } = options;
  return pattern('Loop', 'reflection', 'Reflection', options, () => ({
    reflection: { proposerPrompt, criticPrompt, marker, passes },
  }));
}

/** Two sides argue in turn, and a judge who has read the question and both of them answers. */
export function debate(options: DebateOptions): Runner {
  const rules = { proposerPrompt: is.string, criticPrompt: is.string, judgePrompt: is.string, rounds: within(1, 100) };
  check('debate', options, rules, 'proposerPrompt', 'criticPrompt', 'judgePrompt');
  const { proposerPrompt, criticPrompt, judgePrompt, rounds = 1 } = options;
  return pattern('Sequence', 'debate', 'Debate', options, () => ({
    debate: { proposerPrompt, criticPrompt, judgePrompt, rounds },
  }));
}

/** Splits the message, asks about each shard at once, and merges the answers. */
export function mapReduce(options: MapReduceOptions): Runner {
  const rules = {
    mapPrompt: is.string,
    shardCount: within(2, MOST_BRANCHES),
    split: is.func,
    reduce: is.object,
    concurrency: is.positiveInteger,
  };
  check('mapReduce', options, rules, 'mapPrompt', 'shardCount', 'split', 'reduce');
  const { mapPrompt: prompt, shardCount, split, reduce } = options;
  is.check('mapReduce(): `reduce.kind`', reduce.kind, is.oneOf('fn', 'llm'));
  const merge = reduce.kind === 'fn' ? mergeWithFn(reduce.fn) : mergeWithLLM(reduce.opts);
  return pattern('Parallel', 'mapreduce', 'MapReduce', options, (slots) => ({
    mapReduce: {
      prompt,
      shardCount,
      split: slots.add((input: string) => split(input, shardCount)),
      reduce: merge(slots),
    },
  }));
}

/** Tree of thoughts: at each level it asks several times, and goes on from the best. */
export function tot(options: ToTOptions): Runner {
  const rules = {
    thoughtPrompt: is.string,
    depth: within(1, MOST_PASSES),
    branchingFactor: within(2, MOST_BRANCHES),
    score: is.func,
    beamWidth: is.positiveInteger,
    concurrency: is.positiveInteger,
  };
  check('tot', options, rules, 'thoughtPrompt', 'depth', 'branchingFactor', 'score');
  const { thoughtPrompt: prompt, depth, branchingFactor, score, beamWidth = 1, temperature = 0.7 } = options;
  // JSON has no form for Infinity.
  const finiteScore = async (thought: string): Promise<unknown> => {
    const points: unknown = await score(thought);
    return typeof points === 'number' ? Math.max(-Number.MAX_VALUE, Math.min(points, Number.MAX_VALUE)) : points;
  };
  return pattern('Loop', 'tot', 'ToT', { ...options, temperature }, (slots) => ({
    tot: { prompt, depth, branchingFactor, beamWidth, score: slots.add(finiteScore) },
  }));
}

/** `route` picks an agent for the message, and then for each answer, until it picks none. */
export function swarm(options: SwarmOptions): Runner {
  const agentsRule: is.Rule = [
    (value) => is.listOf(is.object)[0](value) && (value as unknown[]).length >= 2,
    'a list of at least 2 agents',
  ];
  is.checkOptions(
    'swarm()',
    options,
    { ...RUNNER_RULES, agents: agentsRule, route: is.func, maxHandoffs: within(1, MOST_PASSES) },
    'agents',
    'route',
  );
  const { id = 'swarm', name = 'Swarm', route, maxHandoffs = 10 } = options;
  const children = new Map<string, Child>();
  for (const agent of options.agents) {
    is.check("swarm(): an agent's id", agent.id, [
      (value) => value !== 'done',
      "other than 'done', which ends the run",
    ]);
    addChild(children, 'swarm()', { id: agent.id, name: agent.name, runner: agent.runner });
  }
  const agents = [...children.values()];
  return new Loop(
    blueprintOf('Loop', { ...options, id, name }, agents, (identity, catalog) => ({
      swarm: {
        identity,
        agents: agents.map((agent) => describeChild(agent, catalog)),
        route: catalog.add(route),
        maxHandoffs,
      },
    })),
  );
}
