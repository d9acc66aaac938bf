import { Agent, defineFact, defineInstruction, defineSkill, defineSteering, defineTool } from 'agentfootprint-wasm';
import { contextAt, diffRuns, replay } from 'agentfootprint-wasm/explain';
import { recordRun } from 'agentfootprint-wasm/observe';
import { gatedTools, staticTools } from 'agentfootprint-wasm/providers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentOptions } from '../support/random-options.ts';
import { nextTurn, response } from '../support/agents.js';

const CHANGED = 'Changed since.';
const TEXTS = {
  base: 'Be brief.',
  'fact:sometimes': 'A passing fact.',
  'steering:tone': 'Be kind.',
  'instructions:after-lookup': 'Cite the lookup.',
  'instructions:budget': 'Mind the steps.',
  'instructions:note': 'A note to self.',
  'skill:billing': 'Check the order first.',
  'tool:lookup': 'Looks things up.',
  'tool:refund': 'Pays back.',
  'tool:odd': 'Comes and goes.',
};

const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 40 }), fc.constantFrom('', 'same', '{"a":1}'));
const toolCall = fc.record({
  name: fc.constantFrom('lookup', 'lookup', 'read_skill', 'refund', 'odd', 'unknown'),
  args: fc.record(
    {
      id: fc.constantFrom('billing', 'billing', 7),
      result: fc.oneof(text, fc.jsonValue({ maxDepth: 2 })),
      fails: fc.boolean(),
      turns: fc.nat(3),
    },
    { requiredKeys: ['id'] },
  ),
});
const plans = fc.record({
  message: text.map((said) => `Hello ${said}`),
  steps: fc.array(fc.record({ content: text, calls: fc.array(toolCall, { minLength: 1, maxLength: 3 }) }), {
    maxLength: 6,
  }),
  answer: text,
  ending: fc.constantFrom('answer', 'answer', 'model fails', 'abort in model', 'abort in tool', 'tool list fails'),
  factAt: fc.uniqueArray(fc.integer({ min: 1, max: 7 })),
  noteFrom: fc.integer({ min: 1, max: 5 }),
  form: fc.constantFrom('packed', 'json', 'object'),
  options: agentOptions(8),
});

/** The plan's agent, with the texts given. `touched` lists each use of its model and tools. */
function build({ steps, answer, ending, factAt, noteFrom, options }, texts = TEXTS) {
  const [requests, touched, controller] = [[], [], new AbortController()];
  const abort = () => (controller.abort(), new Promise(() => {}));
  async function complete(request) {
    touched.push('model');
    const at = requests.push(JSON.parse(JSON.stringify({ ...request, signal: undefined }))) - 1;
    if (at < steps.length) {
      const toolCalls = steps[at].calls.map((call, place) => ({ ...call, id: `call-${at}-${place}` }));
      return response({ content: steps[at].content, toolCalls });
    }
    if (ending === 'model fails') throw new Error('down');
    return ending === 'abort in model' ? abort() : response(answer);
  }
  async function execute({ result = 'found', fails, turns = 0 }) {
    touched.push('tool');
    for (let turn = 0; turn < turns; turn++) await nextTurn();
    if (fails) throw new Error('no luck');
    return ending === 'abort in tool' && requests.length === steps.length ? abort() : result;
  }
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
  const tool = (name) => defineTool({ name, description: texts[`tool:${name}`], inputSchema, execute });
  const instruction = (id, more) => defineInstruction({ id, prompt: texts[`instructions:${id}`], ...more });
  const gated = gatedTools(staticTools([tool('odd')]), (_, { iteration }) => iteration % 2 === 1);
  const agent = Agent.create({ provider: { name: 'planned', complete }, model: 'm', ...options })
    .system(texts.base)
    .tool(tool('lookup'))
    .fact(
      defineFact({
        id: 'sometimes',
        data: texts['fact:sometimes'],
        activeWhen: ({ iteration }) => factAt.includes(iteration),
      }),
    )
    .steering(defineSteering({ id: 'tone', prompt: texts['steering:tone'] }))
    .instruction(instruction('after-lookup', { activeWhen: (now) => now.lastToolResult?.toolName === 'lookup' }))
    .instruction(
      defineInstruction({ id: 'budget', promptTemplate: `${texts['instructions:budget']} {{actionsRemaining}} left.` }),
    )
    .instruction(
      instruction('note', { slot: 'messages', role: 'assistant', activeWhen: (now) => now.iteration >= noteFrom }),
    )
    .skill(
      defineSkill({
        id: 'billing',
        description: 'Refunds',
        body: texts['skill:billing'],
        tools: [tool('refund')],
        autoActivate: 'currentSkill',
      }),
    )
    .toolProvider({
      list(now) {
        if (ending === 'tool list fails' && now.iteration > steps.length) throw new Error('no list');
        return gated.list(now);
      },
    })
    .build();
  return { agent, requests, touched, signal: controller.signal };
}

async function record(plan) {
  const { agent, requests, signal } = build(plan);
  const recorder = recordRun(agent);
  const outcome = await agent.run(plan.message, { signal }).catch((error) => error);
  const object = recorder.toRecording();
  return { requests, outcome, recording: { packed: recorder.pack(), json: JSON.stringify(object), object }[plan.form] };
}

const check = (...property) => fc.assert(fc.asyncProperty(...property), { seed: 20_270_104, numRuns: 200 });

test('any recorded run replays as ok, and touches no model or tool', () =>
  check(plans, async (plan) => {
    const { recording, outcome } = await record(plan);
    const { agent, touched } = build(plan);
    const result = await replay(agent, recording);
    expect(result.divergence).toBeUndefined();
    expect([result.ok, touched]).toEqual([true, []]);
    if (typeof outcome === 'string') expect([result.output, result.failure]).toEqual([outcome, undefined]);
    else expect([result.output, result.failure.code]).toEqual([undefined, outcome.code]);
  }));

test('any one changed text is reported at the first call that had it, with the piece and both texts', () =>
  check(plans, fc.constantFrom(...Object.keys(TEXTS)), async (plan, id) => {
    const { recording, requests } = await record(plan);
    const { agent, touched } = build(plan, { ...TEXTS, [id]: CHANGED });
    const { ok, divergence } = await replay(agent, recording);
    const call = requests.findIndex((request) => JSON.stringify(request).includes(TEXTS[id])) + 1;
    expect([ok, touched]).toEqual([call === 0, []]);
    if (call === 0) return;
    const piece = contextAt(recording, call).pieces.find((listed) => listed.text.includes(TEXTS[id]));
    expect(piece.slot === 'messages' ? `${piece.source}:${piece.sourceId}` : piece.id).toBe(id);
    expect(divergence).toMatchObject({
      kind: 'context',
      call,
      piece: { id: piece.id },
      recorded: piece.text,
      current: piece.text.replace(TEXTS[id], CHANGED),
    });
  }));

test('a rule that changes at one step is reported where the requests first part', () =>
  check(plans, fc.integer({ min: 1, max: 4 }), async (plan, step) => {
    const wasIn = plan.factAt.includes(step);
    const changed = { ...plan, factAt: wasIn ? plan.factAt.filter((at) => at !== step) : [...plan.factAt, step] };
    const [before, after] = [await record(plan), await record(changed)];
    const call =
      before.requests.findIndex(({ systemPrompt }, at) => systemPrompt !== after.requests[at].systemPrompt) + 1;
    const { ok, divergence } = await replay(build(changed).agent, before.recording);
    expect([ok, diffRuns(before.recording, after.recording).same]).toEqual([call === 0, call === 0]);
    if (call === 0) return;
    expect(divergence).toMatchObject({ call, change: wasIn ? 'removed' : 'added', piece: { id: 'fact:sometimes' } });
    expect(divergence[wasIn ? 'recorded' : 'current']).toBe(TEXTS['fact:sometimes']);
  }));

test('contextAt gives every request as the model got it', () =>
  check(plans, async (plan) => {
    const { recording, requests } = await record(plan);
    expect(requests.map((_, at) => JSON.parse(JSON.stringify(contextAt(recording, at + 1).request)))).toEqual(requests);
  }));
