import { isTruncatedToolResult } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { ranTool, tool } from '../support/agents.js';

describe('maxToolResultChars', () => {
  const capped = (value, maxToolResultChars = 200) =>
    ranTool(
      tool('a', () => value),
      {},
      { maxToolResultChars },
    );

  test.each(['x', '語', '😀'])('a result of %s that just fits in UTF-16 units is whole', async (unit) => {
    const text = unit.repeat(200 / unit.length);
    expect((await capped(text)).told()).toEqual([text]);
  });

  test.each([
    ['x'.repeat(201)],
    ['語'.repeat(201)],
    ['😀'.repeat(101)],
    ['"\\\n\u0001'.repeat(99)],
    [{ rows: Array(99).fill('row') }],
  ])('long result %# becomes a marker that fits, with the head', async (value) => {
    const { told, payloads } = await capped(value);
    const marker = JSON.parse(told()[0]);
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    expect(told()[0].length).toBeLessThanOrEqual(200);
    expect(told()[0].length).toBeGreaterThan(190);
    expect(marker).toEqual({ truncated: true, reason: expect.any(String), head: text.slice(0, marker.head.length) });
    expect(payloads('stream.tool_end')[0].result).toEqual(marker);
    expect(isTruncatedToolResult(marker)).toBe(true);
  });

  test('a cap with no room leaves the head out', async () => {
    expect(JSON.parse((await capped('x'.repeat(9), 1)).told()[0])).toEqual({
      truncated: true,
      reason: expect.any(String),
    });
  });

  test('a long error is capped and stays an error', async () => {
    const { told, payloads } = await ranTool(
      tool('a', () => Promise.reject(new Error('x'.repeat(999)))),
      {},
      { maxToolResultChars: 200 },
    );
    expect(told()[0].length).toBeLessThanOrEqual(200);
    expect(payloads('stream.tool_end')).toMatchObject([{ error: true }]);
  });

  test('there is no cap by default', async () => {
    const text = 'x'.repeat(3_000_000);
    expect((await ranTool(tool('a', () => text))).told()[0] === text).toBe(true);
  });

  test.each([[null], ['truncated'], [{ truncated: false, reason: '' }], [{ truncated: true }]])(
    '%j is no marker',
    (value) => {
      expect(isTruncatedToolResult(value)).toBe(false);
    },
  );
});

describe('resultCeiling', () => {
  const resultCeiling = { maxChars: 12, narrowBy: ['city', 'day'] };

  test('a result at the ceiling is whole', async () => {
    const { told, types } = await ranTool(tool('a', () => '語'.repeat(12), { resultCeiling }));
    expect([told(), types(/refused/)]).toEqual([['語'.repeat(12)], []]);
  });

  test.each([
    ['PRIVATE語語語語語語', 13],
    [{ k: 'PRIVATE' }, 15],
  ])('%j is replaced by a refusal that says how to narrow', async (value, sizeChars) => {
    const { told, payloads, events } = await ranTool(tool('a', () => value, { resultCeiling }));
    expect(told()[0]).toMatch(/city.*day/);
    expect(JSON.stringify(events)).not.toContain('PRIVATE');
    expect(payloads('stream.tool_end')).toMatchObject([{ status: 'invalid' }]);
    expect(payloads('tools.result_refused')).toEqual([
      { toolName: 'a', toolCallId: 'c1', iteration: 1, sizeChars, ...resultCeiling },
    ]);
  });
});
