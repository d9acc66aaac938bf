// The manual's tables of events and errors, from the types that declare them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { root } from './shell.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const declarationsIn = (path) => {
  const { statements } = ts.createSourceFile(path, read(path), ts.ScriptTarget.Latest, true);
  return new Map(statements.filter(({ name }) => name).map((statement) => [statement.name.text, statement]));
};

function eventRows() {
  const payloads = declarationsIn('js/generated/types.ts');
  const field = ({ name, questionToken }) => `\`${name.text}${questionToken ? '?' : ''}\``;
  return declarationsIn('js/generated/events.ts')
    .get('EventPayloads')
    .members.map(({ name, type, jsDoc }) => [
      `\`${name.text.replace('agentfootprint.', '')}\``,
      jsDoc[0].comment,
      payloads.get(type.typeName.right.text).type.members.map(field).join(', '),
    ]);
}

/** A code's comment begins with its class, if that is not the base. */
function errorRows() {
  const union = declarationsIn('js/errors.ts').get('ErrorCode').getText();
  const codes = union.matchAll(/(?:\/\*\* (?:(`\w+`): )?(.+) \*\/\s+)?\| '(\w+)'/g);
  return Array.from(codes, ([, type = '', when, code]) => {
    if (when === undefined) throw new Error(`${code} in js/errors.ts has no comment.`);
    return [`\`${code}\``, type, when];
  });
}

const TABLES = {
  'docs/event-types.md': () => [['Event', 'Meaning', 'Payload'], ...eventRows()],
  'docs/errors.md': () => [['Code', 'Class', 'When'], ...errorRows()],
};

/** Each page with a generated table, as it should be. */
export async function generatedPages() {
  const page = async ([path, rowsOf]) => {
    const [head, ...rows] = rowsOf();
    const lines = [head, head.map(() => '-'), ...rows].map((row) => `| ${row.join(' | ')} |\n`);
    const text = read(path).replace(/(?<=<!-- npm run generate -->\n\n)(\|.*\n)*/, () => lines.join(''));
    return [path, await format(text, { ...(await resolveConfig(join(root, path))), filepath: path })];
  };
  return Promise.all(Object.entries(TABLES).map(page));
}
