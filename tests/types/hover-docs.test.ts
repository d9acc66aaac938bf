import type ts from 'typescript';
import { expect, test } from 'vitest';
import { checker, membersOf, publicSymbols, sourceOf } from './public-api.js';

const hasDocs = (symbol: ts.Symbol): boolean => symbol.getDocumentationComment(checker).length > 0;
const fileOf = (symbol: ts.Symbol): string => sourceOf(symbol.declarations![0]!);

test('every exported name has hover docs', () => {
  expect(publicSymbols.map(({ name }) => name)).toEqual(expect.arrayContaining(['Agent', 'AgentOptions', 'init']));
  const bare = publicSymbols.filter((symbol) => !hasDocs(symbol));
  expect(bare.map((symbol) => `${fileOf(symbol)}: ${symbol.name}`)).toEqual([]);
});

// The fields of generated types are data, which the type's own docs and the manual describe.
test('every method and field of a class or a written type has hover docs', () => {
  const members = publicSymbols.flatMap((owner) => membersOf(owner).map((member) => ({ owner, member })));
  expect(members.map(({ owner, member }) => `${owner.name}.${member.name}`)).toContain('Agent.runTyped');
  const bare = members.filter(({ member }) => !hasDocs(member) && !fileOf(member).startsWith('js/generated/'));
  // Once for each declaration, however many types inherit it.
  const places = bare.map(
    ({ owner, member }) => [member.declarations![0], `${fileOf(member)}: ${owner.name}.${member.name}`] as const,
  );
  expect([...new Map(places).values()]).toEqual([]);
});
