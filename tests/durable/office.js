// A nested, parallel runner whose side effects can be counted. Plain JavaScript, for child processes and pages.

import { Agent, askHuman, checkInApproved, defineSkill, defineTool, isPaused } from 'agentfootprint-wasm';
import { allow, LLMCall, Loop, Parallel, Sequence, slidingWindow } from 'agentfootprint-wasm';

const usage = { input: 10, output: 5 };
const resultOf = (id) => `did ${id}`;

/** `world.act(id)` is a side effect, `world.has(id)` looks one up, and `world.think(id)` is a model call. */
export function office(world) {
  /** Makes each batch of calls in turn, and then answers with all their results. */
  const model = (name, batches) => ({
    name,
    async complete({ messages }) {
      const [{ content: job }] = messages;
      const step = messages.filter(({ role }) => role === 'assistant').length;
      await world.think?.(`${name} ${job} ${step}`);
      const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      const toolCalls = (batches[step] ?? []).map(([tool, args], at) => {
        const id = `${/job\d*/.exec(job)}/${name}/${step}.${at}/${job.length}`;
        return { id: `c${step}.${at}`, name: tool, args: args ?? { id, message: job } };
      });
      return { content: toolCalls.length > 0 ? '' : `${job}: ${name}(${results})`, toolCalls, usage };
    },
  });
  const acting = (name, traits) =>
    defineTool({ name, description: name, ...traits, execute: async ({ id }) => (await world.act(id), resultOf(id)) });
  const question = defineTool({
    name: 'question',
    description: 'Asks',
    execute: () => askHuman({ question: 'Which?' }),
  });
  const agent = (id, batches, options) =>
    Agent.create({ id, provider: model(id, batches), model: 'm', ...options }).tools([acting('act'), question]);

  const broken = LLMCall.create({
    provider: { name: 'down', complete: () => Promise.reject(new Error('down')) },
    model: 'm',
  }).build();
  const clerk = agent('clerk', [[['act']], [['pay'], ['act']]])
    .tool(acting('pay', { checkIn: 'always' }))
    .build();
  const manager = agent('manager', [[['read_skill', { id: 'books' }]], [['clerk'], ['book'], ['broken']], [['act']]], {
    toolConcurrency: 2,
    pricingTable: { name: 'flat', pricePerToken: () => 0.001 },
    permissionChecker: { name: 'open', check: async () => ({ result: 'allow' }) },
  })
    .skill(
      defineSkill({
        id: 'books',
        description: 'Books',
        body: 'Book it.',
        tools: [acting('book')],
        autoActivate: 'currentSkill',
      }),
    )
    .tools([
      clerk.asTool({ name: 'clerk', description: 'Clerk' }),
      broken.asTool({ name: 'broken', description: 'Broken' }),
    ])
    .toolMiddleware({ name: 'stamp', onToolResult: ({ result }) => allow(`[${result}]`, 'stamped') })
    .build();
  const auditor = agent('auditor', [[['act'], ['question'], ['act']]])
    .window(slidingWindow({ keepRecentTurns: 9 }))
    .build();
  const courier = Loop.create()
    .repeat(agent('courier', [[['act']]]).build())
    .times(2)
    .build();
  const desks = Parallel.create({ concurrency: 3 })
    .branch('broken', broken)
    .branch('manager', manager)
    .branch('auditor', auditor)
    .branch('courier', courier)
    .mergeOutcomesWithFn((outcomes) =>
      Object.values(outcomes)
        .map(({ value, error }) => value ?? error)
        .join(' | '),
    )
    .build();
  return Sequence.create()
    .step('desks', desks)
    .step('archive', agent('archivist', [[['act']]]).build())
    .build();
}

/** What a careful operator says to each kind of pause. */
export function answerTo({ kind, pauseData: { args } }, world) {
  if (kind === 'interrupted' && args.id && world.has(args.id)) return { result: resultOf(args.id) };
  if (kind === 'interrupted') return { retry: true };
  return kind === 'askHuman' ? 'the blue one' : checkInApproved({ by: 'ops' });
}

/** Runs, and answers every pause, each time on a new runner as another process would. */
export async function finish(world, job, options = {}) {
  let outcome = await office(world).run(job, options);
  while (isPaused(outcome)) {
    const { checkpoint, pauses } = JSON.parse(JSON.stringify(outcome));
    const answers = Object.fromEntries(pauses.map((pause) => [pause.id, answerTo(pause, world)]));
    outcome = await office(world).resume(checkpoint, undefined, { ...options, answers });
  }
  return outcome;
}

/** A world in memory. `wait` is awaited before and after each side effect. */
export function ledger(wait = () => {}) {
  const [acts, thoughts] = [[], []];
  const act = async (id) => (await wait(), acts.push(id), await wait());
  return { acts, thoughts, act, has: (id) => acts.includes(id), think: (id) => (thoughts.push(id), wait()) };
}

/** The answer and the side effects of the run when nothing breaks. */
export async function unbroken(job) {
  const world = ledger();
  return { answer: await finish(world, job), acts: world.acts.sort() };
}
