import { defineTool, LLMCall } from 'agentfootprint-wasm';
import { defineFact, defineSkill } from 'agentfootprint-wasm/context';
import { metrics, narrative, openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { describe, expect, test } from 'vitest';
import { fold, journalRequests } from './readers.ts';
import {
  builderOn,
  calling,
  listenTo,
  lookupAgent,
  payloadsOf,
  record,
  RICH_REPLIES,
  richBuilder,
  rowOf,
  scripted,
  throughJson,
  tool,
} from './scripted-runs.ts';

const SECRET = 'QZX-7Kp2Wv9-JHM4Tn8';
const MARK = '[REDACTED]';
const PATTERNS = [
  ['a string', SECRET],
  ['a RegExp', /QZX-\w{7}-\w{7}/],
];

/** No five characters in a row of the secret are in either form, nor in the boundary queries. */
function expectMasked(recorder, secret = SECRET) {
  const recording = recorder.toRecording();
  const forms = [
    JSON.stringify(recording),
    Buffer.from(recorder.pack()).toString(),
    JSON.stringify(recorder.boundary.getEvents()),
  ];
  const parts = Array.from({ length: secret.length - 4 }, (_, at) => secret.slice(at, at + 5));
  for (const form of [...forms, tokensOf(recording).join('')]) {
    const at = Math.max(...parts.map((part) => form.indexOf(part)));
    expect(at === -1 ? '' : form.slice(Math.max(0, at - 120), at + 40)).toBe('');
  }
  expect(openRecording(recorder.pack())).toEqual(recording);
  const { initialState, commitLog, sharedState } = throughJson(recording.snapshot);
  expect(fold(initialState, commitLog)).toEqual(sharedState);
}

const tokensOf = (recording) => payloadsOf(recording, 'stream.token').map((token) => token.content);
const answering = (...replies) => builderOn(scripted(replies));
const returning = (result, options) => lookupAgent(() => result, options);
const fail = () => {
  throw new Error(`Refused ${SECRET}`);
};
const maskedResult = async (result, redact) =>
  payloadsOf((await record(returning(result), { redact })).recording, 'stream.tool_end')[0].result;

describe.each(PATTERNS)('%s masks a secret', (_, pattern) => {
  const options = { redact: [pattern] };

  test.each([
    ['the message', () => answering('Done.').watch(narrative(), metrics()).build(), `Use ${SECRET}`],
    ['the message of an LLMCall', () => LLMCall.create({ provider: scripted(['Done.']), model: 'm' }).build(), SECRET],
    [
      'the system prompt',
      () =>
        builderOn(scripted(['Done.']), { recordSystemPrompt: true })
          .system(`Use ${SECRET}`)
          .build(),
    ],
    [
      'a configured prompt',
      () =>
        answering('Done.')
          .configure(() => ({ instructions: SECRET }))
          .build(),
    ],
    [
      'a fact',
      () =>
        answering('Done.')
          .fact(defineFact({ id: 'f', description: SECRET, data: SECRET }))
          .build(),
    ],
    [
      'an unread skill',
      () =>
        answering('Done.')
          .skill(defineSkill({ id: 's', description: SECRET, body: SECRET }))
          .build(),
    ],
    [
      'a tool schema',
      () =>
        answering('Done.')
          .tool(
            defineTool({
              name: 't',
              description: SECRET,
              inputSchema: { properties: { key: { default: SECRET } } },
              execute() {},
            }),
          )
          .build(),
    ],
    ['the answer', () => answering(`It is ${SECRET}.`).build()],
    [
      'arguments',
      () =>
        answering(calling('t', { deep: [{ key: SECRET }] }), 'Done.')
          .tool(tool('t'))
          .build(),
    ],
    [
      'the name of an argument',
      () =>
        answering(calling('t', { [SECRET]: 1 }), 'Done.')
          .tool(tool('t'))
          .build(),
    ],
    [
      'the name of a refused argument',
      () =>
        answering(calling('t', { [SECRET]: 1 }), 'Done.')
          .tool(
            defineTool({
              name: 't',
              description: 'd',
              inputSchema: { type: 'object', properties: {}, additionalProperties: false },
              execute() {},
            }),
          )
          .build(),
    ],
    [
      'an argument named like an id',
      () =>
        answering(calling('t', { runId: SECRET }), 'Done.')
          .tool(tool('t'))
          .build(),
    ],
    ['a text result', () => returning(`key=${SECRET};again=${SECRET}${SECRET}`)],
    ['a result with wide characters', () => returning(`日本😀é${SECRET}😀`)],
    ['an object result', () => returning({ rows: [{ key: SECRET, [SECRET]: true, toolCallId: SECRET }] })],
    ['JSON inside a result', () => returning({ body: JSON.stringify({ key: SECRET }) })],
    ['a result that escapes it', () => returning(`{"key":"${SECRET.replace('-', '\\u002d')}"}`)],
    ['tool progress', () => lookupAgent((_, { progress }) => progress({ key: SECRET }))],
    ["a tool's error", () => lookupAgent(fail)],
    ["a model's error", () => answering(fail).watch(narrative()).build()],
    [
      "a rule's error",
      () =>
        answering('Done.')
          .fact(defineFact({ id: 'f', data: 'd', activeWhen: fail }))
          .build(),
    ],
    ["a tool provider's error", () => answering('Done.').toolProvider({ list: fail }).build()],
    [
      'thinking',
      () =>
        answering({ ...calling('t'), rawThinking: `I recall ${SECRET}` }, 'Done.')
          .tool(tool('t'))
          .build(),
    ],
    [
      "a user's row",
      () =>
        answering('Done.')
          .watch({ id: 'r', toSnapshot: () => ({ name: 'R', description: SECRET, data: [SECRET] }) })
          .build(),
    ],
  ])('in %s', async (_, build, message) => {
    const agent = build();
    const plain = recordRun(agent);
    const { recorder } = await record(agent, options, message);
    expect(JSON.stringify(plain.toRecording())).toContain('JHM4Tn8');
    expectMasked(recorder);
  });

  test.each([
    ['an emitted value', { note: { text: SECRET } }],
    ['the key of an emitted map', { sessions: { [SECRET]: 1 } }],
    ['a trust fact', { service: SECRET }],
  ])('in %s', async (_, payload) => {
    const agent = lookupAgent();
    const { recorder } = await record(agent, { ...options, trustBoundaries: true });
    agent.emit('agentfootprint.credential.requested', payload);
    expectMasked(recorder);
    expect(JSON.stringify(recorder.trustBoundaries.toSnapshot())).not.toContain(SECRET);
  });

  test('in the reason for an abort', async () => {
    const run = lookupAgent(() => run.abort(new Error(SECRET))).start('Hello');
    const recorder = recordRun(run, options);
    await expect(run.result).rejects.toThrow();
    expectMasked(recorder);
  });

  test('wherever a summary cuts it', async () => {
    for (let before = 58; before < 82; before++) {
      expectMasked((await record(returning(`${'.'.repeat(before)}${SECRET} and more`), options)).recorder);
    }
  });

  test.each([
    ['text', (before) => `${'.'.repeat(before)}${SECRET}${'.'.repeat(400)}`],
    ['an object', (before) => ({ text: `"${'.'.repeat(before)}${SECRET}${'.'.repeat(400)}` })],
  ])('wherever maxToolResultChars cuts it in %s', async (_, resultWith) => {
    let cuts = 0;
    for (let before = 0; before < 300; before += 4) {
      const agent = returning(resultWith(before), { maxToolResultChars: 300 });
      expectMasked((await record(agent, options)).recorder);
      const sent = agent.getLastSnapshot().sharedState.history[2].content;
      if (sent.includes(SECRET.slice(0, 5)) && !sent.includes(SECRET)) cuts++;
    }
    expect(cuts).toBeGreaterThan(0);
  });

  test('however tokens split it, and the tokens still add up to the answer', async () => {
    const answer = `Key é ${SECRET}, again ${SECRET}. Bye`;
    for (let size = 1; size < answer.length; size++) {
      const tokens = answer.match(new RegExp(`.{1,${size}}`, 'g'));
      const { recorder, recording } = await record(answering({ tokens }).build(), options);
      expectMasked(recorder);
      expect(tokensOf(recording)).toHaveLength(tokens.length);
      expect(tokensOf(recording).join('')).toBe(answer.replaceAll(SECRET, MARK));
    }
  });

  test('whose first tokens the cap has dropped', async () => {
    for (let maxEvents = 1; maxEvents < 20; maxEvents++) {
      expectMasked((await record(answering({ tokens: [...SECRET] }).build(), { ...options, maxEvents })).recorder);
    }
  });

  test('split across thinking deltas', async () => {
    async function* stream() {
      for (const thinkingDelta of SECRET.match(/.{1,6}/g)) yield { content: '', thinkingDelta, done: false };
      yield { content: '', done: true, response: { content: 'Done.', rawThinking: SECRET } };
    }
    expectMasked((await record(builderOn({ ...scripted([]), stream }).build(), options)).recorder);
  });

  test('in a stream that broke off inside it', async () => {
    for (let length = 5; length <= SECRET.length; length++) {
      const tokens = ['It is ', ...SECRET.slice(0, length)];
      expectMasked((await record(answering({ tokens, thenThrow: new Error('down') }).build(), options)).recorder);
    }
  });

  test('in a stream that is still going', async () => {
    const agent = answering({ tokens: [SECRET.slice(0, 12), SECRET.slice(12)] }).build();
    const recorder = recordRun(agent, options);
    let midway;
    agent.once('agentfootprint.stream.token', () => (midway = recorder.toRecording()));
    await agent.run('Hello');
    expect(tokensOf(midway)).toEqual([expect.not.stringContaining('QZX-7')]);
  });

  test('in the events of an earlier run', async () => {
    const agent = answering('Done.').build();
    const { recorder } = await record(agent, options, SECRET);
    await agent.run('Hello');
    expectMasked(recorder);
  });

  test('and leaves the live run as it is', async () => {
    const provider = scripted([calling('echo', { key: SECRET }), `It is ${SECRET}`]);
    const agent = builderOn(provider)
      .tool(tool('echo', ({ key }) => key))
      .build();
    const [recorder, events] = [recordRun(agent, options), listenTo(agent)];
    agent.on('*', () => recorder.pack());
    expect(await agent.run(SECRET)).toBe(`It is ${SECRET}`);
    expect(provider.requests[1].messages.at(-1).content).toBe(SECRET);
    expect(JSON.stringify([provider.requests, events, agent.getLastSnapshot()])).not.toContain(MARK);
    expect(JSON.stringify(journalRequests(recorder.toRecording()))).toBe(
      JSON.stringify(journalRequests((await record(agent, {}, SECRET)).recording)).replaceAll(SECRET, MARK),
    );
  });
});

test.each([
  [[/pin \d+/], 'pin 1, pin 22', '#, #'],
  [[/pin \d+/g], 'pin 1, pin 22', '#, #'],
  [[/pin \d+/y], 'a pin 1, pin 22', 'a #, #'],
  [[/PIN \d+/di], 'pin 1, Pin 22', '#, #'],
  [[/^pin \d+$/], 'pin 1', '#'],
  [[/^pin \d+$/], { key: 'pin 1', other: 'a pin 2' }, { key: '#', other: 'a pin 2' }],
  [[/^pin \d+$/m], 'a\npin 1\nb', 'a\n#\nb'],
  [[/BEGIN.*END/s], { key: 'a BEGIN\n1\nEND b' }, { key: 'a # b' }],
  [[/\p{Script=Han}+/u], '😀 秘密 😀', '😀 # 😀'],
  [[/(?<=password=)\S+/], '😀 password=abc x', '😀 password=# x'],
  [[/z*/], 'a zz b', 'a # b'],
  [[/"password":"[^"]*"/], { user: 'ann', password: 'hunter2' }, expect.not.stringContaining('hunter2')],
  [['a.c*'], 'abc a.c*', 'abc #'],
  [['abcd', 'cdef', /bc/], '1abcdef2', '1#2'],
  [['aba'], 'ababa', '#'],
  [['RED', /ACT/], 'RED', '#'],
  [['say "x"\n\\'], { text: 'I say "x"\n\\ now' }, { text: 'I # now' }],
  [['4111111111111111'], { card: 4111111111111111, count: 4 }, { card: '#', count: 4 }],
  [[/\b\d{16}\b/], [4111111111111111, 4], ['#', 4]],
])('%s masks %j', async (redact, result, masked) => {
  const expected = masked.asymmetricMatch ? masked : JSON.parse(JSON.stringify(masked).replaceAll('#', MARK));
  expect(await maskedResult(result, redact)).toEqual(expected);
});

test("a RegExp's lastIndex neither counts nor changes", async () => {
  const pattern = Object.assign(/pin \d/g, { lastIndex: 3 });
  expect([await maskedResult('pin 1', [pattern]), pattern.lastIndex]).toEqual([MARK, 3]);
});

test.each([
  ['an argument', (card) => answering(calling('t', { card }), 'Done.').tool(tool('t')).build()],
  [
    'an emitted event',
    (card) => {
      const agent = lookupAgent(() => agent.emit('app.paid', { card }));
      return agent;
    },
  ],
  ['progress', (card) => lookupAgent((_, { progress }) => progress({ card }))],
  [
    "a user's row",
    (card) =>
      answering('Done.')
        .watch({ id: 'r', toSnapshot: () => ({ name: 'R', data: { card } }) })
        .build(),
  ],
])('a number is masked in %s', async (_, build) => {
  const { recorder } = await record(build(4111111111111111), { redact: ['4111111111111111'] });
  expect(JSON.stringify(recorder.toRecording())).not.toContain('4111111111111111');
});

test('no hash or fingerprint tells two short secrets apart', async () => {
  async function hashesWith(pin) {
    const agent = answering(calling('t', { pin }, 'c1'), calling('t', { pin }, 'c2'), 'Done.')
      .system(`The pin is ${pin}`)
      .fact(defineFact({ id: 'f', data: pin }))
      .tool(defineTool({ name: 't', description: pin, execute: () => pin }))
      .build();
    const { recording } = await record(agent, { redact: [/pin-\d{4}/] }, pin);
    expect(payloadsOf(recording, 'tools.repeated_call')).toHaveLength(1);
    return JSON.stringify(recording).match(/"\w*(hash|fingerprint)":[^,}]+/gi);
  }
  const hashes = await hashesWith('pin-1234');
  expect(hashes.length).toBeGreaterThan(10);
  expect(await hashesWith('pin-9876')).toEqual(hashes);
});

test.each([[['lookup', 'call', 'history', 'role', 'run', 'user', 'set', 'sf-', '1', 'agent']], [[/[a-z]+/, /\d/]]])(
  '%s leaves ids, field names and fixed words alone',
  async (redact) => {
    const agent = richBuilder(scripted(RICH_REPLIES)).build();
    const plain = recordRun(agent);
    const { recorder, recording } = await record(agent, { redact });
    const skeleton = ({ events, snapshot, structure }) => ({
      structure,
      runId: snapshot.runId,
      events: events.map(({ type, meta, payload }) => [
        type,
        meta,
        Object.keys(payload),
        payload.toolCallId,
        payload.toolName,
        payload.slot,
        payload.sourceId,
      ]),
      log: snapshot.commitLog.map(({ runtimeStageId, trace, overwrite }) => [
        runtimeStageId,
        trace,
        Object.keys(overwrite),
      ]),
      history: snapshot.sharedState.history.map(({ role, toolCallId, toolCalls }) => [
        role,
        toolCallId,
        toolCalls?.map(({ id, name }) => [id, name]),
      ]),
      subflows: Object.keys(snapshot.subflowResults),
      rows: snapshot.recorders.map(({ id, name }) => [id, name]),
      journal: rowOf({ snapshot }, 'Journal').data.entries.map(({ kind, runtimeStageId }) => [kind, runtimeStageId]),
    });
    expect(skeleton(recording)).toEqual(skeleton(plain.toRecording()));
    expect(skeleton(openRecording(recorder.pack()))).toEqual(skeleton(plain.toRecording()));
  },
);

test('patterns that match nothing change nothing', async () => {
  const agent = richBuilder(scripted(RICH_REPLIES), {}, () => '{ "spaced": 1.50 }').build();
  const plain = recordRun(agent);
  expect((await record(agent, { redact: [SECRET, /QZX/] })).recording).toEqual(plain.toRecording());
});
