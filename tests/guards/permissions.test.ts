import { allow, canResume, defineInstruction, defineSkill, slidingWindow } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { gatedTools, staticTools } from 'agentfootprint-wasm/providers';
import { PermissionPolicy, PolicyHaltError } from 'agentfootprint-wasm/security';
import { describe, expect, test, vi } from 'vitest';
import { call, failureOf, listen, nextTurn, ran, ranTool, setUp, tool } from '../support/agents.js';
import { COMPOSITIONS, delegatingTo, dump, expectPaired, recorded, throwing } from './scenes.ts';

const checker = (check, more = {}) => ({ permissionChecker: { name: 'checker', check: vi.fn(check), ...more } });
const asked = (options) => options.permissionChecker.check.mock.calls.map(([request]) => request);
const ALLOW = { result: 'allow' };
const haltOn = (name, more = {}) => checker(({ target }) => (target === name ? { result: 'halt', ...more } : ALLOW));
const skill = (id, tools = []) =>
  defineSkill({ id, description: `About ${id}`, body: `BODY OF ${id}`, tools, autoActivate: 'currentSkill' });

describe('a checker', () => {
  test('is asked about each call, unknown names too, with the calls before it', async () => {
    const options = checker(async () => ALLOW);
    const { agent } = setUp([[call('t', { n: 1 }), call('nobody')], [call('t')]], (b) => b.tool(tool('t')), options);
    const identity = { principal: 'ann', conversationId: 'c' };
    await agent.run({ message: 'go', identity });
    const earlier = [
      { name: 't', args: { n: 1 }, iteration: 1 },
      { name: 'nobody', args: {}, iteration: 1 },
    ];
    expect(asked(options)).toMatchObject([
      { capability: 'tool_call', actor: 'agent', target: 't', context: { n: 1 }, iteration: 1, identity, sequence: [] },
      { target: 'nobody', sequence: earlier.slice(0, 1), signal: expect.any(AbortSignal) },
      { target: 't', iteration: 2, sequence: earlier },
    ]);
    expect(asked(options)[2].history[0]).toEqual({ role: 'user', content: 'go' });
  });

  test.each([
    [{ result: 'allow' }, 't ran'],
    [{ result: 'gate_open', gateId: 'g' }, 't ran'],
    [{ result: 'allow', rationale: null, extra: 1 }, 't ran'],
    [{ result: 'deny' }, '[permission denied: policy]'],
    [{ result: 'deny', rationale: 'closed' }, '[permission denied: closed]'],
    [{ result: 'deny', rationale: 'closed', tellLLM: 'Ask later.' }, 'Ask later.'],
  ])('that says %j has the model told %j', async (decision, message) => {
    const t = tool('t');
    const { told, payloads } = await ranTool(
      t,
      {},
      checker(() => decision),
    );
    expect(told()).toEqual([message]);
    expect(t.execute).toHaveBeenCalledTimes(message === 't ran' ? 1 : 0);
    expect(payloads('stream.tool_end')[0]).not.toHaveProperty('error');
    const { result } = decision;
    expect(payloads('permission.check')).toMatchObject([
      { capability: 'tool_call', actor: 'agent', target: 't', result },
    ]);
  });

  test.each([
    ['throws', throwing(new Error('PRIVATE'))],
    ['rejects', () => Promise.reject(new Error('PRIVATE'))],
    ['gives nothing', () => undefined],
    ['gives true', () => true],
    ['gives an unknown result', () => ({ result: 'Allow' })],
    ['gives a list', () => ['allow']],
  ])('that %s denies, and the model is not told why', async (how, check) => {
    const t = tool('t');
    const { told, payloads, requests } = await ranTool(t, {}, checker(check));
    expect(t.execute).not.toHaveBeenCalled();
    expect(told()[0]).toMatch(/^\[permission denied:/);
    expect(dump(requests)).not.toContain('PRIVATE');
    expect(payloads('permission.check')[0].result).toBe('deny');
    expect(dump(payloads('permission.check')).includes('PRIVATE')).toBe(/throws|rejects/.test(how));
  });

  test('comes before middleware and validation', async () => {
    const t = tool('t', undefined, { inputSchema: { type: 'object', required: ['n'] } });
    const passes = { name: 'm', onToolCall: () => allow() };
    const { types } = await ran(
      [[call('t')]],
      (b) => b.tool(t).toolMiddleware(passes),
      checker(() => ALLOW),
    );
    expect(types(/stream\.tool|permission|middleware|validation/)).toEqual([
      'stream.tool_start',
      'permission.check',
      'middleware.decision',
      'validation.args_invalid',
      'stream.tool_end',
    ]);
  });

  test("is asked about a tool's capabilities only if it governs them", async () => {
    const t = tool('t', undefined, { capabilities: ['external_net', 'user_data'] });
    const check = ({ capability }) => (capability === 'tool_call' ? ALLOW : { result: 'deny' });
    expect((await ranTool(t, {}, checker(check))).told()).toEqual(['t ran']);
    const options = checker(check, { governs: ['user_data'] });
    expect((await ranTool(t, {}, options)).told()[0]).toMatch(/denied/);
    expect(asked(options).map(({ capability }) => capability)).toEqual(['tool_call', 'user_data']);
  });

  test('still sees the calls that a window dropped', async () => {
    const options = { ...checker(() => ALLOW), keepLastToolResults: 0 };
    const replies = [[call('secrets')], [call('t')], [call('t')], [call('t')]];
    await ran(replies, (b) => b.tool(tool('t')).window(slidingWindow({ keepRecentTurns: 1 })), options);
    expect(asked(options)[3].sequence.map(({ name }) => name)).toEqual(['secrets', 't', 't']);
  });

  test('is served on replay', async () => {
    const options = checker(() => ({ result: 'deny' }));
    const { agent } = setUp([[call('t')]], (builder) => builder.tool(tool('t')), options);
    expect((await replay(agent, (await recorded(agent)).recording)).ok).toBe(true);
    expect(asked(options)).toHaveLength(1);
  });
});

describe('halt', () => {
  const halting = (decision = {}, options = {}) => {
    const tools = [tool('first'), tool('wipe'), tool('last')];
    const batch = tools.map(({ schema }) => call(schema.name, { n: 1 }));
    return { tools, ...setUp([batch], (b) => b.tools(tools), { ...haltOn('wipe', decision), ...options }) };
  };

  test('skips the rest of the batch and rejects, with every call answered', async () => {
    const { agent, tools, types, payloads } = halting({ reason: 'danger', tellLLM: 'Stop.' });
    const error = await failureOf(agent.run('go'));
    expect(error).toBeInstanceOf(PolicyHaltError);
    expect(error).toMatchObject({
      code: 'ERR_POLICY_HALT',
      reason: 'danger',
      tellLLM: 'Stop.',
      iteration: 1,
      checkerId: 'checker',
      proposed: { name: 'wipe', args: { n: 1 } },
      sequence: [{ name: 'first' }],
      usage: { input: 3, output: 2 },
    });
    expect(tools.map(({ execute }) => execute.mock.calls.length)).toEqual([1, 0, 0]);
    expect(error.history.slice(2, 4).map(({ content }) => content)).toEqual(['first ran', 'Stop.']);
    for (const history of [error.history, error.checkpoint.history, agent.checkpoint().history]) expectPaired(history);
    expect(types(/permission|tool_end|fatal/).slice(-3)).toEqual([
      'permission.check',
      'stream.tool_end',
      'permission.halt',
    ]);
    expect(payloads('permission.halt')).toMatchObject([{ target: 'wipe', reason: 'danger', sequenceLength: 1 }]);
    expect(canResume(error)).toBe(false);
  });

  test('skips the later calls with toolConcurrency too, however slow the checker', async () => {
    const slow = checker(async ({ target }) => (target === 'wipe' ? (await nextTurn(), { result: 'halt' }) : ALLOW));
    const { agent, tools } = halting({}, { ...slow, toolConcurrency: 3 });
    expectPaired((await failureOf(agent.run('go'))).history);
    expect(tools[2].execute).not.toHaveBeenCalled();
  });

  test.each([
    [{ rationale: 'why' }, 'why'],
    [{}, 'policy-halt'],
  ])('with %j has the reason %s, which the model is not told', async (decision, reason) => {
    const error = await failureOf(halting(decision).agent.run('go'));
    expect(error.reason).toBe(reason);
    expect(error.history[3].content).not.toContain(reason);
  });

  test.each(Object.keys(COMPOSITIONS))('D3: fails a %s, whose listeners hear of it', async (kind) => {
    const outer = COMPOSITIONS[kind](halting({ reason: 'danger' }).agent);
    const { types } = listen(outer);
    const error = await failureOf(outer.run('go'));
    expect(error).toMatchObject({ name: 'PolicyHaltError', reason: 'danger' });
    expect(types(/halt/)).toEqual(['permission.halt']);
  });

  test('is not softened to a denial by a reason that is no string', async () => {
    await expect(halting({ reason: 403 }).agent.run('go')).rejects.toThrow(PolicyHaltError);
  });

  test('in an agent that is a tool ends the whole run', async () => {
    const error = await failureOf(delegatingTo(halting().agent).run('go'));
    expect(error).toBeInstanceOf(PolicyHaltError);
    expectPaired(error.checkpoint.history);
  });
});

describe('skills', () => {
  test('one that may not be read is not listed, and cannot be read', async () => {
    const options = checker(({ target }) => (target === 'skill:vault' ? { result: 'deny' } : ALLOW), {
      governs: ['skill_read'],
    });
    const open = tool('open');
    const { requests, told, types } = await ran(
      [[call('read_skill', { id: 'vault' })], [call('open')]],
      (builder) => builder.skill(skill('vault', [open])).skill(skill('help')),
      options,
    );
    expect(JSON.stringify(requests[0].tools)).toContain('About help');
    expect(dump(requests)).not.toMatch(/BODY OF vault|About vault/);
    expect([told()[1], open.execute.mock.calls, types(/skill\.activated/)]).toEqual(['Unknown tool: open', [], []]);
  });

  test('a denied read_skill call activates nothing', async () => {
    const options = checker(() => ({ result: 'deny' }));
    const { requests } = await ran([[call('read_skill', { id: 's' })]], (b) => b.skill(skill('s')), options);
    expect(dump(requests)).not.toContain('BODY OF s');
  });

  test('middleware cannot swap in a skill that may not be read', async () => {
    const policy = PermissionPolicy.fromRoles({ r: ['read_skill'] }, 'r', { skills: { r: ['help'] } });
    const swap = { name: 'swap', onToolCall: () => allow({ id: 'vault' }, 'swapped') };
    const { requests } = await ran(
      [[call('read_skill', { id: 'help' })]],
      (builder) => builder.skill(skill('vault')).skill(skill('help')).toolMiddleware(swap),
      { permissionChecker: policy },
    );
    expect(dump(requests)).not.toContain('BODY OF vault');
  });

  test("D6: a hidden skill's tool does not run, and an active injection's does", async () => {
    const [hidden, given] = [tool('hidden'), tool('given')];
    const injection = defineInstruction({ id: 'i', prompt: 'p' });
    const { told } = await ran(
      [[call('hidden'), call('given')]],
      (b) => b.skill(skill('s', [hidden])).injection({ ...injection, inject: { ...injection.inject, tools: [given] } }),
      checker(() => ALLOW),
    );
    expect(told()).toEqual(['Unknown tool: hidden', 'given ran']);
  });
});

describe('PermissionPolicy', () => {
  const roles = { reader: ['read', 'fetch'], admin: ['read', 'fetch', 'wipe', '*'] };
  const rules = { capabilities: { reader: ['memory_read'] }, skills: { reader: ['help'] } };
  const reader = () => PermissionPolicy.fromRoles(roles, 'reader', rules);

  test('knows its roles, and gives a new policy for another', () => {
    const [policy, admin] = [reader(), reader().withActiveRole('admin')];
    expect(policy).toMatchObject({ name: 'PermissionPolicy', activeRole: 'reader', roles: ['reader', 'admin'] });
    expect(policy.allowedToolIds()).toEqual(['read', 'fetch']);
    expect(['read', 'wipe', 'Read', 'rea', 'constructor'].filter((name) => policy.isAllowed(name))).toEqual(['read']);
    expect([admin.isAllowed('wipe'), admin.isAllowed('anything')]).toEqual([true, false]);
    for (const role of ['nobody', 'toString']) expect(() => policy.withActiveRole(role)).toThrow(role);
  });

  test.each([
    ['reader', 'tool_call', 'read', 'allow', 'allowlist'],
    ['reader', 'tool_call', 'wipe', 'deny', 'allowlist.miss'],
    ['reader', 'external_net', 'fetch', 'deny', 'capabilities.miss'],
    ['reader', 'memory_read', 'fetch', 'allow', 'allowlist'],
    ['admin', 'external_net', 'fetch', 'allow', 'allowlist'],
    ['reader', 'skill_read', 'skill:help', 'allow', 'skills'],
    ['reader', 'skill_read', 'skill:vault', 'deny', 'skills.miss'],
    ['admin', 'skill_read', 'skill:vault', 'allow', 'skills.unruled'],
  ])('%s, %s of %s: %s by %s', (role, capability, target, result, rule) => {
    const decision = reader().withActiveRole(role).check({ capability, actor: 'agent', target });
    expect(decision).toMatchObject({ result, policyRuleId: `${role}.${rule}` });
  });

  test('in an agent, it denies tools that are still offered, unless a gate hides them', async () => {
    const tools = [tool('read'), tool('fetch', undefined, { capabilities: ['external_net'] }), tool('wipe')];
    const options = { permissionChecker: reader() };
    const { told, offers } = await ran([tools.map(({ schema }) => call(schema.name))], (b) => b.tools(tools), options);
    expect(told().map((text) => text.slice(0, 18))).toEqual(['read ran', '[permission denied', '[permission denied']);
    expect(offers()[0]).toEqual(['read', 'fetch', 'wipe']);
    const gate = gatedTools(staticTools(tools), (name) => options.permissionChecker.isAllowed(name));
    expect((await ran([], (builder) => builder.toolProvider(gate), options)).offers()).toEqual([['read', 'fetch']]);
  });

  test('a later change to the roles grants nothing', () => {
    const mutable = { reader: ['read'] };
    const policy = PermissionPolicy.fromRoles(mutable, 'reader');
    mutable.reader.push('wipe');
    policy.allowedToolIds().push('wipe');
    expect(policy.withActiveRole('reader').isAllowed('wipe')).toBe(false);
  });

  test('a rule for a misspelt role is refused', () => {
    expect(() => PermissionPolicy.fromRoles(roles, 'reader', { skills: { raeder: [] } })).toThrow(/raeder/);
  });
});
