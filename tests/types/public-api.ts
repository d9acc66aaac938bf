// The built package's declarations, read as an editor reads them.

import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const root = fileURLToPath(new URL('../..', import.meta.url));
const declarations = join(root, 'pkg/types');

type Target = string | { types: { default: string } };
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { exports: Record<string, Target> };
const entries = Object.values(manifest.exports).flatMap((to) =>
  typeof to === 'string' ? [] : join(root, to.types.default),
);

export const program = ts.createProgram(entries, {
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2022,
  strict: true,
  types: [],
});
export const checker = program.getTypeChecker();

export const isOurs = (node: ts.Node): boolean =>
  !relative(declarations, node.getSourceFile().fileName).startsWith('..');

/** The source file of a declaration. */
export const sourceOf = (node: ts.Node): string =>
  `js/${relative(declarations, node.getSourceFile().fileName).replace(/\.d\.ts$/, '.ts')}`;

const resolved = (symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

/** All that any subpath exports, each once. */
export const publicSymbols: ts.Symbol[] = [
  ...new Set(
    entries.flatMap((file) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!).map(resolved),
    ),
  ),
];

/** The fields and methods that an editor offers on a public type, where the package declares them. */
export function membersOf(symbol: ts.Symbol): ts.Symbol[] {
  if (!(symbol.flags & ts.SymbolFlags.Type)) return [];
  const declared = checker.getDeclaredTypeOfSymbol(symbol);
  const statics = symbol.flags & ts.SymbolFlags.Class ? [checker.getTypeOfSymbol(symbol)] : [];
  return [...(declared.isUnion() ? declared.types : [declared]), ...statics]
    .flatMap((type) => checker.getPropertiesOfType(type))
    .filter(({ name, declarations }) => declarations?.some(isOurs) && !/^(#|__@)/.test(name));
}
