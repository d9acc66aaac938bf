import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lookupAgent, record, rowOf } from './scripted-runs.ts';

const DECISION = { middleware: 'guard', moment: 'before-tool', outcome: 'deny', changed: false, iteration: 1 };
const CHECK = { capability: 'tool_call', result: 'allow' };

function capture(trustBoundaries = true, options = {}) {
  const agent = lookupAgent();
  const recorder = recordRun(agent, { trustBoundaries, ...options });
  const emit = (type, payload) => agent.emit(`agentfootprint.${type}`, payload);
  return { agent, recorder, emit, trust: recorder.trustBoundaries };
}

/** The row's data, if it meets every condition on which Lens accepts it. */
function accepted({ data }) {
  const { observed, retained, evicted, invalid, oversized, pending } = data.counters;
  const seqs = data.facts.map((fact) => fact.seq);
  expect(observed).toBe(retained + evicted + invalid + oversized + pending);
  expect(retained).toBe(seqs.length);
  expect(seqs.filter((seq, at) => seq <= (seqs[at - 1] ?? 0) || seq > observed)).toEqual([]);
  expect([data.firstObservedSeq, data.lastObservedSeq]).toEqual(observed > 0 ? [1, observed] : [null, null]);
  expect([data.firstRetainedSeq, data.lastRetainedSeq]).toEqual([seqs[0] ?? null, seqs.at(-1) ?? null]);
  return data;
}

test.each([
  ...['input', 'window', 'before-tool', 'after-tool', 'output'].map((moment) => [
    'middleware.decision',
    { ...DECISION, moment },
  ]),
  ...['allow', 'ask'].map((outcome) => [
    'middleware.decision',
    { ...DECISION, outcome, iteration: 0, toolCallId: 'c1' },
  ]),
  ...['skill_read', 'memory_read', 'memory_write', 'external_net', 'user_data'].map((capability) => [
    'permission.check',
    { ...CHECK, capability },
  ]),
  ...['deny', 'halt', 'gate_open'].map((result) => [
    'permission.check',
    { ...CHECK, result, target: 'refund', policyRuleId: 'r1' },
  ]),
  ['permission.halt', { target: 'refund', iteration: 2, checkerId: 'policy' }],
  ['credential.requested', { service: 'x'.repeat(512) }],
  ['credential.requested', { service: 'mail', mode: 'user' }],
  ['credential.acquired', { service: 'mail', kind: 'bearer' }],
  ['credential.authorization_required', { service: 'mail' }],
  ['credential.failed', { service: 'mail', errorClass: 'TypeError' }],
])('a %s gives a fact of its listed fields alone (%#)', (type, fields) => {
  const { emit, trust } = capture();
  emit(type, { ...fields, why: 'private', reason: 'private', rationale: 'private', sessionId: 'private' });
  const origin = { runId: 'consumer-scope', runtimeStageId: 'consumer-emit#0', wallClockMs: expect.any(Number) };
  expect(accepted(trust.toSnapshot()).facts).toStrictEqual([
    { seq: 1, eventType: `agentfootprint.${type}`, ...origin, ...fields },
  ]);
});

test.each([
  ['invalid', 'middleware.decision', { ...DECISION, middleware: '' }],
  ['invalid', 'middleware.decision', { ...DECISION, middleware: 7 }],
  ['invalid', 'middleware.decision', { ...DECISION, moment: 'later' }],
  ['invalid', 'middleware.decision', { ...DECISION, changed: 'no' }],
  ['invalid', 'middleware.decision', { ...DECISION, iteration: undefined }],
  ['invalid', 'middleware.decision', { ...DECISION, iteration: -1 }],
  ['invalid', 'permission.check', { ...CHECK, result: 'maybe' }],
  ['invalid', 'permission.check', { ...CHECK, target: { name: 'refund' } }],
  ['invalid', 'permission.halt', {}],
  ['invalid', 'credential.requested', { service: 'mail', mode: 'robot' }],
  ['invalid', 'credential.acquired', { service: 'mail' }],
  ['oversized', 'permission.check', { ...CHECK, target: 'x'.repeat(513) }],
  [
    'oversized',
    'permission.check',
    {
      ...CHECK,
      ...Object.fromEntries(['target', 'policyRuleId', 'toolCallId'].map((key) => [key, '\u0001'.repeat(512)])),
    },
  ],
])('an %s %s uses up a seq and is not stored (%#)', (counter, type, payload) => {
  const { emit, trust } = capture();
  emit(type, payload);
  expect(accepted(trust.toSnapshot()).counters).toMatchObject({ observed: 1, retained: 0, [counter]: 1 });
  emit('permission.check', CHECK);
  expect(accepted(trust.toSnapshot()).facts).toMatchObject([{ seq: 2 }]);
});

test('any mix of events keeps the newest facts, whatever maxEvents is', () => {
  const targets = { valid: 'refund', invalid: '', oversized: 'x'.repeat(600) };
  const kinds = fc.array(fc.constantFrom(...Object.keys(targets)), { maxLength: 30 });
  const property = fc.property(kinds, fc.integer({ min: 1, max: 8 }), (kinds, maxFacts) => {
    const { emit, trust } = capture({ maxFacts }, { maxEvents: 1 });
    for (const kind of kinds) {
      emit('permission.check', { ...CHECK, target: targets[kind] });
      emit('permission.gate_closed', { gateId: 'g', reason: 'no trust fact' });
    }
    const { facts, counters } = accepted(trust.toSnapshot());
    const seqsOf = (wanted) => kinds.flatMap((kind, at) => (kind === wanted ? [at + 1] : []));
    expect(facts.map((fact) => fact.seq)).toEqual(seqsOf('valid').slice(-maxFacts));
    expect(counters).toMatchObject({
      observed: kinds.length,
      invalid: seqsOf('invalid').length,
      oversized: seqsOf('oversized').length,
    });
    expect(trust.counters).toEqual(counters);
  });
  fc.assert(property, { seed: 9 });
});

test('1,000 facts are kept by default', () => {
  const { emit, trust } = capture();
  for (let count = 0; count < 1001; count++) emit('permission.check', CHECK);
  expect(trust.counters).toMatchObject({ retained: 1000, evicted: 1 });
});

test('the row rides in the recording once there is a snapshot, and not in the runner', async () => {
  const { agent, recorder, emit, trust } = capture({ id: 'audit' });
  emit('permission.check', CHECK);
  expect(recorder.toRecording().snapshot).toBeUndefined();
  await agent.run('Hello');
  const row = rowOf(openRecording(recorder.pack()), 'TrustBoundaries');
  expect(row).toMatchObject({
    id: 'audit',
    meta: { version: 1 },
    data: { captureId: expect.any(String), facts: [CHECK] },
  });
  expect(row).toEqual(trust.toSnapshot());
  expect(trust.id).toBe('audit');
  expect(rowOf({ snapshot: agent.getLastSnapshot() }, 'TrustBoundaries')).toBeUndefined();
});

test('export throws if another row has the same id', async () => {
  const agent = lookupAgent();
  agent.attach({ id: 'audit', toSnapshot: () => ({ name: 'Mine', data: 1 }) });
  await expect(record(agent, { trustBoundaries: { id: 'audit' } })).rejects.toThrow(/'audit'/);
});

test('resetCapture begins again under a new id', () => {
  const { emit, trust } = capture();
  emit('permission.check', CHECK);
  const { captureId } = trust.toSnapshot().data;
  trust.resetCapture();
  expect(accepted(trust.toSnapshot()).counters.observed).toBe(0);
  emit('permission.check', CHECK);
  expect(accepted(trust.toSnapshot())).toMatchObject({ facts: [{ seq: 1 }] });
  expect(trust.toSnapshot().data.captureId).not.toBe(captureId);
});

test('it hears one source at a time', () => {
  const { recorder, emit, trust } = capture();
  const other = capture(false);
  expect(() => trust.subscribe(other.agent)).toThrow(/source already/);
  recorder.stop();
  emit('permission.check', CHECK);
  const unsubscribe = trust.subscribe(other.agent);
  other.emit('middleware.decision', DECISION);
  expect(() => trust.subscribe(other.agent)).toThrow(/source already/);
  unsubscribe();
  other.emit('permission.check', CHECK);
  expect(accepted(trust.toSnapshot()).facts).toMatchObject([{ seq: 1, ...DECISION }]);
});

test.each([
  ...[0, 10_001, 1.5, NaN, '5'].map((maxFacts) => [{ maxFacts }, RangeError]),
  ...['', 'x'.repeat(513), 5].map((id) => [{ id }, TypeError]),
])('a bad setting is refused (%#)', (settings, Kind) => {
  expect(() => capture(settings)).toThrow(Kind);
});
