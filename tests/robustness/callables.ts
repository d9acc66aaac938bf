// The names of all that users can pass an argument to, read from the package's declarations.

import ts from 'typescript';
import { checker, membersOf, publicSymbols } from '../types/public-api.js';

const HIDDEN = ts.ModifierFlags.Private | ts.ModifierFlags.Protected;

const isPublic = (node?: ts.Declaration): boolean => !node || !(ts.getCombinedModifierFlags(node) & HIDDEN);

const takesArguments = (signatures: readonly ts.Signature[]): boolean =>
  signatures.some(({ parameters, declaration }) => parameters.length > 0 && isPublic(declaration));

const isCallable = (symbol: ts.Symbol): boolean =>
  takesArguments(checker.getTypeOfSymbol(symbol).getNonNullableType().getCallSignatures());

/** A method goes by the class that declares it, however many inherit it. */
function methodName({ name, declarations }: ts.Symbol): string {
  return `${(declarations![0]!.parent as ts.ClassDeclaration).name!.text}.${name}`;
}

function namesIn(symbol: ts.Symbol): string[] {
  if (!(symbol.flags & ts.SymbolFlags.Class)) return isCallable(symbol) ? [symbol.name] : [];
  // Users catch errors, and do not make them.
  if (symbol.name.endsWith('Error')) return [];
  const isConstructed = takesArguments(checker.getTypeOfSymbol(symbol).getConstructSignatures());
  return [...(isConstructed ? [`new ${symbol.name}`] : []), ...membersOf(symbol).filter(isCallable).map(methodName)];
}

export const callables: string[] = [...new Set(publicSymbols.flatMap(namesIn))].sort();
