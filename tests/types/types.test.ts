import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test, vi } from 'vitest';
import { isOurs, program, sourceOf } from './public-api.js';

vi.setConfig({ testTimeout: 180_000 });

const declarations = program.getSourceFiles().filter(isOurs);

const messagesOf = (diagnostics: readonly ts.Diagnostic[]): string =>
  ts.formatDiagnostics(diagnostics, ts.createCompilerHost({}));

function anysIn(file: ts.SourceFile): string[] {
  const found: string[] = [];
  const visit = (node: ts.Node): void => {
    if (node.kind === ts.SyntaxKind.AnyKeyword) found.push(`${sourceOf(node)}: ${node.parent.getText()}`);
    ts.forEachChild(node, visit);
  };
  visit(file);
  return found;
}

test('no declaration that a subpath reaches says `any`', () => {
  expect(declarations.map(sourceOf)).toEqual(expect.arrayContaining(['js/agent/agent.ts', 'js/generated/events.ts']));
  expect(declarations.flatMap(anysIn)).toEqual([]);
});

// A missing type, or an import that does not resolve, would be `any` without saying so.
test('none implies `any`', () => {
  expect(messagesOf(declarations.flatMap((file) => program.getSemanticDiagnostics(file)))).toBe('');
});

test('payloads narrow by name, and tool arguments and runTyped infer from Zod', () => {
  const file = fileURLToPath(new URL('inference.ts', import.meta.url));
  const options = { ...program.getCompilerOptions(), skipLibCheck: true };
  expect(messagesOf(ts.getPreEmitDiagnostics(ts.createProgram([file], options)))).toBe('');
});
