// Agents, their builder, their runs, tools, context and guards.

import * as af from 'agentfootprint-wasm';
import { collect, response } from '../support/agents.js';
import { whole } from './mutations.js';
import {
  agent,
  builder,
  id,
  identity,
  inputSchema,
  listener,
  model,
  provider,
  ran,
  ranOn,
  ranWithTool,
  reply,
  runner,
  schema,
  signal,
  skill,
  standardSchema,
  text,
  tool,
  watched,
} from './scenes.js';
import type { Row } from './trial.js';

const type = 'agentfootprint.agent.*';
const parser = { parse: (value) => value, description: text, toJsonSchema: () => inputSchema };
const typed = builder().outputSchema(parser).build();
const refusing = whole({ parse: (value) => value.isCanned ?? JSON.parse('') });
const strict = builder().outputSchema(refusing);
const fact = whole(af.defineFact({ id, data: text }));
const cache = { until: () => false };
const injection = {
  id,
  description: text,
  flavor: 'custom',
  trigger: { kind: 'rule', activeWhen: () => true },
  inject: { systemPrompt: text, messages: [{ role: 'user', content: text }], tools: [tool] },
  metadata: { cache, surfaceMode: 'both' },
};
const toolResults = [{ toolName: 'act', result: text }];
const context = {
  iteration: 1,
  userMessage: text,
  history: [],
  activatedInjectionIds: [id],
  toolResults,
  maxIterations: 3,
};
const allowed = (value) => () => ({ kind: 'allow', value, why: text });
const toolGuard = { name: id, onToolCall: allowed({ city: 'Rome' }), onToolResult: allowed({ rows: 1 }) };
const messageGuard = { name: id, onMessage: allowed(text) };
const recorder = {
  id,
  onRunStart: listener,
  onCommit: listener,
  clear: listener,
  toSnapshot: () => ({ name: id, data: {} }),
};
const credential = {
  kind: 'own',
  token: 'a-long-enough-secret',
  toHeaders: () => ({ authorization: 'Own a-long-enough-secret' }),
};
const needy = whole({ ...tool, needs: { credential: 'mail' } });
const policy = af.PermissionPolicy.fromRoles({ admin: ['act'] }, 'admin');
const registry = () => new af.SkillRegistry().register(skill);
const runOptions = { signal, timeoutMs: 1e6, traceId: id, identity, env: { traceId: id } };
const compaction = { thresholdTokens: 1, keepRecentTurns: 1, summarizer: provider, model: 'small' };
const answer = { ...response(text), thinkingBlocks: [{ type: 'thinking', content: text }], rawThinking: text };

const withTool = (execute, options?) => builder(options).tool({ ...tool, execute });
const pausing = withTool(() => af.askHuman({ question: text })).build();
const { checkpoint } = await pausing.start('go').result;
const gated = builder()
  .tool({ ...tool, checkIn: 'always' })
  .build();
const gate = (await gated.start('go').result).checkpoint;
const talker = agent();
await talker.run({ message: 'go', identity });
const conversation = talker.checkpoint();

const onBuilder = (method, args, finish = ranWithTool): Row => [
  args,
  (...given) => finish(builder()[method](...given)),
];
const injected = (define, options): Row => [{ options }, (given) => ran(builder().injection(define(given)))];
const windowed = (make, options): Row => [{ options }, (given) => ranWithTool(builder().window(make(given)))];
const provided = (make, args): Row => [args, (...given) => ran(builder().toolProvider(make(...given)))];
const credited = (tokens) => ran(builder({ credentials: tokens }).tool(needy));
const asCredential = (make, args): Row => [args, (...given) => credited(af.staticTokens({ mail: make(...given) }))];
const guarded = (onToolCall) => ranWithTool(builder().toolMiddleware({ name: id, onToolCall }));
const continued = (given, input) => pausing.start({ checkpoint: given, input }).result;

function listening(owner, make, finish): Record<string, Row> {
  const row = (method, args): Row => [args, (...given) => finish(make(), (source) => source[method](...given))];
  return {
    [`${owner}.on`]: row('on', { type, listener, options: { signal } }),
    [`${owner}.once`]: row('once', { type, listener, options: { signal } }),
    [`${owner}.off`]: row('off', { type, listener }),
    [`${owner}.listenerCount`]: row('listenerCount', { type }),
  };
}

const PREDICATES = [
  'canResume',
  'isContextWindowExceeded',
  'isPauseRequest',
  'isPaused',
  'isAskPause',
  'isCheckInPause',
  'isCheckInDecision',
  'isCompactedSummary',
  'isDropNotice',
  'isTruncatedToolResult',
  'isBaselineSource',
  'isEngineeredSource',
];
const anyOfThem = {
  role: 'user',
  content: text,
  status: 500,
  cause: {},
  paused: true,
  checkpoint: {},
  approved: true,
  by: id,
};

export const agentRows: Record<string, Row> = {
  ...Object.fromEntries(PREDICATES.map((name) => [name, [{ value: anyOfThem }, af[name]]])),
  'Agent.create': [
    {
      options: {
        ...model,
        id,
        contextBudget: { tools: 10 },
        pricingTable: { name: id, pricePerToken: () => 0.001 },
        costBudget: { usd: 1, onExceed: 'halt' },
        permissionChecker: { name: id, governs: ['tool_call'], check: () => ({ result: 'allow', rationale: text }) },
        groupTranslator: () => ({}),
      },
    },
    (options) => ((built) => (built.getUIGroup(), watched(built)))(af.Agent.create(options).tool(tool).build()),
  ],
  'Agent.create: a provider': [
    {
      provider: {
        name: id,
        carriesInMessages: ['user'],
        carriesOutputSchema: true,
        complete: async (asked) => reply(asked),
      },
    },
    ranOn,
  ],
  'Agent.create: a reply': [{ response: answer }, (given) => ranOn({ name: id, complete: () => given })],
  'Agent.create: a stream': [
    {
      chunks: [
        { content: text, thinkingDelta: text, done: false },
        { content: '', done: true, response: response(text) },
      ],
    },
    (chunks) =>
      ranOn({
        ...provider,
        stream: async function* () {
          yield* chunks;
        },
      }),
  ],
  'Agent.create: an iterator': [
    {
      stream: () => ({ [Symbol.asyncIterator]: listener }),
      next: async () => ({ done: false, value: { done: true, response: response(text) } }),
    },
    (stream, next) => ranOn({ ...provider, stream: () => (stream(), { [Symbol.asyncIterator]: () => ({ next }) }) }),
    3,
  ],
  'Agent.create: a report': [
    { report: { kind: 'retried', attempt: 1, maxAttempts: 2, lastError: text, backoffMs: 1, reason: text } },
    (report) => ranOn({ name: id, complete: (_, hooks) => (hooks.onResilience(report), response(text)) }),
  ],
  'Agent.create: credentials': [
    { credentials: { id, getCredential: async () => ({ status: 'issued', credential, expiresAt: 1 }) } },
    credited,
  ],
  'new AgentBuilder': [{ options: model }, (options) => new af.AgentBuilder(options).build()],
  'new Agent': [{ options: model }, (options) => options === model || new af.Agent(options)],
  'LLMCall.create': [{ options: model }, (options) => ran(af.LLMCall.create(options))],
  'new LLMCallBuilder': [{ options: model }, (options) => new af.LLMCallBuilder(options).build()],
  'LLMCallBuilder.system': [{ prompt: text }, (prompt) => ran(af.LLMCall.create(model).system(prompt))],

  'AgentBuilder.system': onBuilder('system', { prompt: text, options: { cache } }),
  'AgentBuilder.appName': onBuilder('appName', { name: id }),
  'AgentBuilder.maxIterations': onBuilder('maxIterations', { maxIterations: 2 }),
  'AgentBuilder.thinking': onBuilder('thinking', { options: { budget: 1024 } }),
  'AgentBuilder.thinkingHandler': [
    { handler: { id, normalize: () => answer.thinkingBlocks } },
    (handler) =>
      ran(
        builder({ provider: { name: id, complete: () => ({ ...response(text), rawThinking: text }) } }).thinkingHandler(
          handler,
        ),
      ),
  ],
  'AgentBuilder.configure': onBuilder('configure', { configure: () => ({ model: 'm', instructions: text }) }),
  'AgentBuilder.tool': onBuilder('tool', { tool: { schema, source: id, execute: () => ({ rows: [text] }) } }, ran),
  'AgentBuilder.tools': onBuilder('tools', { tools: [tool] }, ran),
  'AgentBuilder.toolProvider': onBuilder('toolProvider', { provider: { id, list: () => [{ ...tool }] } }, ran),
  'AgentBuilder.injection': onBuilder('injection', { injection }, ran),
  'AgentBuilder.steering': onBuilder('steering', { injection: fact }),
  'AgentBuilder.instruction': onBuilder('instruction', { injection: fact }),
  'AgentBuilder.instructions': onBuilder('instructions', { injections: [fact] }),
  'AgentBuilder.fact': onBuilder('fact', {
    injection: { ...fact, trigger: { kind: 'on-tool-return', toolName: /act/ } },
  }),
  'AgentBuilder.skill': onBuilder('skill', { injection: skill }),
  'AgentBuilder.skills': onBuilder('skills', { registry: { list: () => [skill] } }),
  'AgentBuilder.outputSchema': onBuilder('outputSchema', { parser, options: { retries: 1 } }),
  'AgentBuilder.outputFallback': [
    { options: { fallback: () => ({ isCanned: true }), canned: { isCanned: true } } },
    (options) =>
      builder()
        .outputSchema(whole({ parse: (value) => (value?.ok ? refusing.parse(value) : value) }))
        .outputFallback(options)
        .build()
        .runTyped('go'),
  ],
  'AgentBuilder.window': onBuilder('window', { window: whole(af.slidingWindow({ keepRecentTurns: 1 })) }),
  'AgentBuilder.compaction': onBuilder('compaction', { options: compaction }),
  'AgentBuilder.toolMiddleware': onBuilder('toolMiddleware', { middleware: toolGuard }),
  'AgentBuilder.messageMiddleware': onBuilder('messageMiddleware', { middleware: messageGuard }),
  'AgentBuilder.act': onBuilder('act', {
    options: { input: [whole({ ...messageGuard })], afterTool: [whole({ ...toolGuard })] },
  }),
  'AgentBuilder.watch': onBuilder('watch', { recorder }),

  'RunnerBase.run': [
    {
      input: { message: text, attachments: [{ mediaType: 'image/png', data: new Uint8Array(1) }] },
      options: runOptions,
    },
    (...given) => ((built) => watched(built, () => built.run(...given)))(agent()),
  ],
  'RunnerBase.start': [
    { input: { message: text, continueFrom: conversation }, options: {} },
    (...given) => talker.start(...given).result,
  ],
  'RunnerBase.start: a checkpoint': [{ checkpoint, answer: { text } }, continued, 3],
  'RunnerBase.resume': [
    { checkpoint: whole(gate), answer: af.checkInApproved({ by: id, note: text }), options: { answers: undefined } },
    (...given) => watched(gated, () => gated.resume(...given).finally(() => gated.abandonPause())),
  ],
  'RunnerBase.asTool': [
    { options: { name: 'act', description: text } },
    (options) => ran(builder().tool(runner.asTool(options))),
  ],
  'RunnerBase.asTool: execute': [
    { arguments: { message: text }, context: { identity } },
    runner.asTool({ name: id, description: text }).execute,
  ],
  'RunnerBase.attach': [{ recorder }, (given) => ((built) => (built.attach(given), watched(built)))(agent())],
  'RunnerBase.emit': [{ name: id, payload: { text } }, (...given) => watched(runner, () => runner.emit(...given))],
  'RunnerBase.getUIGroupWith': [{ translator: listener }, (given) => runner.getUIGroupWith(given)],
  'RunnerBase.shutdown': [{ options: {} }, (given) => runner.shutdown(given)],
  ...listening(
    'RunnerBase',
    agent,
    (built, use) => (use(built), built.run('go').finally(() => built.removeAllListeners())),
  ),
  ...listening(
    'EventDispatcher',
    () => new af.EventDispatcher(),
    (events, use) => (use(events), events.removeAllListeners()),
  ),
  'EventDispatcher.hasListenersFor': [{ type }, (given) => new af.EventDispatcher().hasListenersFor(given)],
  'EventDispatcher.dispatch': [
    { event: { type: id, payload: {} } },
    (given) => new af.EventDispatcher().dispatch(given),
  ],
  'RunHandle.on': [
    { type, listener, options: { signal } },
    (...given) => ((handle) => (handle.on(...given), collect(handle.events)))(runner.start('go')),
  ],
  'RunHandle.abort': [
    { reason: { name: id, message: text } },
    (reason) =>
      ((handle) => (handle.abort(reason), handle.result.then(() => Promise.reject(new Error('It ran.')), listener)))(
        runner.start('go'),
      ),
  ],
  'Agent.runTyped': [{ input: text, options: {} }, (...given) => typed.runTyped(...given)],
  'Agent.parseOutput': [{ answer: '{}' }, (given) => typed.parseOutput(given)],
  'Agent.parseOutputAsync': [{ answer: '{"isCanned":true}' }, (given) => strict.build().parseOutputAsync(given)],
  'Agent.followUp': [
    { message: text, options: {} },
    (...given) => ((built) => built.run('go').then(() => built.followUp(...given)))(agent()),
  ],
  'Agent.resumeOnError': [{ conversation, options: {} }, (...given) => agent().resumeOnError(...given), 4],
  applyOutputSchema: [{ answer: '{}', parser: standardSchema({ value: 1 }) }, af.applyOutputSchema],

  defineTool: [
    {
      options: {
        ...schema,
        execute: () => text,
        checkIn: () => false,
        capabilities: ['user_data'],
        resultCeiling: { maxChars: 5, narrowBy: [id] },
      },
    },
    (options) => ran(builder().tool(af.defineTool(options))),
  ],
  'defineTool: needs': [
    { needs: { credential: 'mail', scopes: [id] } },
    (needs) => ran(builder({ credentials: af.staticTokens({ mail: text }) }).tool({ ...tool, needs })),
  ],
  'defineTool: a validator': [
    { schema: standardSchema({ issues: [{ message: text, path: [{ key: 'city' }] }] }) },
    (given) => ran(builder().tool(af.defineTool({ ...schema, inputSchema: given, execute: listener }))),
  ],
  'defineTool: its context': [
    { progress: { text }, request: { service: 'mail' } },
    (progress, request) =>
      ran(
        withTool((_, own) => (own.progress(progress), own.credentials.getCredential(request)), {
          credentials: af.staticTokens({ mail: text }),
        }),
      ),
  ],
  assertValidToolName: [{ name: id }, af.assertValidToolName],
  staticTools: provided(af.staticTools, { tools: [tool] }),
  gatedTools: provided(af.gatedTools, { provider: { list: () => [tool] }, predicate: () => true }),
  skillScopedTools: provided(af.skillScopedTools, { skillId: id, tools: [tool] }),
  slidingWindow: windowed(af.slidingWindow, { keepRecentTurns: 1 }),
  tokenBudget: windowed(af.tokenBudget, { thresholdTokens: 1 }),
  summarizeOldest: windowed(af.summarizeOldest, compaction),

  defineSteering: injected(af.defineSteering, { id, prompt: text, cache }),
  defineInstruction: injected(af.defineInstruction, { id, promptTemplate: text, activeWhen: () => true }),
  defineFact: injected(af.defineFact, { id, data: text, slot: 'messages', role: 'user' }),
  defineSkill: injected(af.defineSkill, { id, description: text, body: text, tools: [tool] }),
  defineInjection: injected(af.defineInjection, { type: 'fact', id, data: text }),
  evaluateInjections: [{ injections: [injection], context }, af.evaluateInjections],
  toolResultsOf: [{ context }, af.toolResultsOf],
  resolveSurfaceMode: [{ provider: id, model: id }, af.resolveSurfaceMode],
  buildListSkillsTool: [{ skills: [{ ...skill }] }, af.buildListSkillsTool],
  buildReadSkillTool: [{ skills: [{ ...skill }] }, (skills) => af.buildReadSkillTool(skills).execute({ id })],
  'buildReadSkillTool: execute': [{ skill: { id } }, af.buildReadSkillTool([skill]).execute],
  contextEngineering: [
    { runner, listener },
    (given, hear) => ((handle) => (handle.onBaseline(hear), handle.detach()))(af.contextEngineering(given)),
  ],
  'new SkillRegistry': [{ options: {} }, (options) => new af.SkillRegistry(options).resolveForSkill(skill)],
  'SkillRegistry.register': [{ skill }, (given) => new af.SkillRegistry().register(given).toTools()],
  'SkillRegistry.replace': [{ id, skill }, (...given) => registry().replace(...given)],
  'SkillRegistry.resolveForSkill': [
    { skill: id, provider: id, model: id },
    (...given) => registry().resolveForSkill(...given),
  ],
  ...Object.fromEntries(
    ['get', 'has', 'unregister'].map((name) => [`SkillRegistry.${name}`, [{ id }, (given) => registry()[name](given)]]),
  ),

  allow: [
    { replacement: { city: text }, why: text },
    (...given) => ((verdict) => guarded(() => verdict))(af.allow(...given)),
  ],
  deny: [{ reason: text }, (given) => ((verdict) => guarded(() => verdict))(af.deny(given))],
  ask: [
    { options: { question: text, detail: { text } } },
    (given) => ((verdict) => guarded(() => verdict))(af.ask(given)),
  ],
  askHuman: [{ data: { question: text } }, (data) => ran(withTool(() => af.askHuman(data)))],
  pauseHere: [{ data: text }, (data) => ran(withTool(() => af.pauseHere(data)))],
  checkInApproved: [{ options: { by: id } }, af.checkInApproved],
  checkInDeclined: [{ options: { by: id } }, af.checkInDeclined],
  bearer: asCredential(af.bearer, { token: text }),
  apiKey: asCredential(af.apiKey, { key: text, headerName: id }),
  basic: asCredential(af.basic, { userName: id, password: text }),
  headers: asCredential(af.headers, { headers: { cookie: text } }),
  staticTokens: [{ tokens: { mail: text }, options: {} }, (...given) => credited(af.staticTokens(...given))],
  'staticTokens: getCredential': [{ request: { service: 'mail' } }, af.staticTokens({ mail: text }).getCredential],
  'PermissionPolicy.fromRoles': [
    {
      roles: { admin: ['act'] },
      role: 'admin',
      rules: { capabilities: { admin: ['user_data'] }, skills: { admin: [id] } },
    },
    (...given) => ranWithTool(builder({ permissionChecker: af.PermissionPolicy.fromRoles(...given) })),
  ],
  'PermissionPolicy.check': [{ argument: { capability: 'tool_call', target: id } }, (given) => policy.check(given)],
  'PermissionPolicy.isAllowed': [{ target: id }, (given) => policy.isAllowed(given)],
  'PermissionPolicy.withActiveRole': [{ role: 'admin' }, (given) => policy.withActiveRole(given)],
};
