// What each command of the command line does.

import { readFileSync } from 'node:fs';
import type { parseArgs } from 'node:util';
import { backtrack, DEFAULT_MAX_CALLS } from '../explain/backtrack.js';
import { contextAt, diffRuns, listCalls } from '../explain/inspect.js';
import { journalOf } from '../explain/journal.js';
import type { BacktrackProgress } from '../generated/types.js';
import { messageOf } from '../host/values.js';
import { openRecording } from '../observe/open.js';
import type { Recording } from '../observe/record-run.js';
import { environment } from '../providers/http.js';
import { openai } from '../providers/openai.js';
import { formatBacktrack, formatContext, formatDiff, formatRun, plain } from './format.js';
import { openInBrowser, startViewer } from './view.js';

export const FLAGS = {
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  call: { type: 'string' },
  wrong: { type: 'string' },
  'wrong-pattern': { type: 'string' },
  'base-url': { type: 'string' },
  model: { type: 'string' },
  'max-calls': { type: 'string' },
  noise: { type: 'string' },
  'no-narrow': { type: 'boolean' },
  'no-follow': { type: 'boolean' },
  port: { type: 'string' },
  'no-open': { type: 'boolean' },
} as const;

type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>['values'];

interface Output {
  readonly data: unknown;
  readonly lines: readonly string[];
  readonly isNegative?: boolean;
}

interface Command {
  readonly files: number;
  readonly isFileOptional?: boolean;
  readonly flags: readonly string[];
  run(files: [string, string], flags: Flags): Output | Promise<Output>;
}

const WHY_FLAGS = [
  'call',
  'wrong',
  'wrong-pattern',
  'base-url',
  'model',
  'max-calls',
  'noise',
  'no-narrow',
  'no-follow',
];

export const COMMANDS = new Map<string, Command>([
  ['show', { files: 1, flags: [], run: show }],
  ['context', { files: 1, flags: ['call'], run: context }],
  ['diff', { files: 2, flags: [], run: diff }],
  ['why', { files: 1, flags: WHY_FLAGS, run: why }],
  ['view', { files: 1, isFileOptional: true, flags: ['port', 'no-open'], run: view }],
]);

function open(file: string): Recording {
  try {
    const recording = openRecording(readFileSync(file));
    journalOf(recording);
    return recording;
  } catch (cause) {
    throw new Error(`${file}: ${messageOf(cause)}`, { cause });
  }
}

function numberOf(flags: Flags, flag: 'call' | 'max-calls' | 'noise'): number | undefined {
  const text = flags[flag];
  if (text !== undefined && !(flag === 'noise' ? /^(0|0?\.[0-4]\d*)$/ : /^[1-9]\d{0,8}$/).test(text))
    throw new Error(
      `--${flag} needs ${flag === 'noise' ? 'a number from 0 to below 0.5' : 'a whole number from 1'}, but got '${text}'.`,
    );
  return text === undefined ? undefined : Number(text);
}

function show([file]: [string, string]): Output {
  const recording = open(file);
  const { runner, input, output, failure } = journalOf(recording).data;
  const data = { runner, input, calls: listCalls(recording), output, failure };
  return { data, lines: formatRun(data) };
}

function context([file]: [string, string], flags: Flags): Output {
  const data = contextAt(open(file), numberOf(flags, 'call'));
  return { data, lines: formatContext(data) };
}

function diff([first, second]: [string, string]): Output {
  const data = diffRuns(open(first), open(second));
  return { data, lines: formatDiff(data), isNegative: !data.same };
}

async function view([file]: readonly string[], { port, 'no-open': staysShut }: Flags): Promise<Output> {
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65536))
    throw new Error(`--port needs a whole number from 0 to 65535, but got '${port}'.`);
  const url = await startViewer(file, port === undefined ? undefined : Number(port));
  if (!staysShut) openInBrowser(url);
  return { data: { url }, lines: [`${file ?? 'The playground'} is at ${url}`, 'Press Ctrl+C to stop.'] };
}

async function why([file]: [string, string], flags: Flags): Promise<Output> {
  const pattern = flags['wrong-pattern'];
  const wrong = pattern === undefined ? flags.wrong : new RegExp(pattern);
  if (wrong === undefined || (pattern !== undefined && flags.wrong !== undefined)) {
    throw new Error('why needs either --wrong TEXT or --wrong-pattern REGEXP.');
  }
  const recording = open(file);
  const { call, pieces, request } = contextAt(recording, numberOf(flags, 'call'));
  const baseURL = flags['base-url'] ?? environment('OPENAI_BASE_URL');
  if (baseURL === undefined && environment('OPENAI_API_KEY') === undefined) {
    throw new Error('why needs a model. Pass --base-url, or set OPENAI_BASE_URL or OPENAI_API_KEY.');
  }
  if (baseURL !== undefined && !/^https?:\/\//i.test(baseURL))
    throw new Error('--base-url must start with http:// or https://.');
  const provider = openai({ baseURL });
  const { model = request.model } = flags;
  const [maxCalls = DEFAULT_MAX_CALLS, noise] = [numberOf(flags, 'max-calls'), numberOf(flags, 'noise')];
  const server = baseURL === undefined ? 'OpenAI' : new URL(baseURL).host;
  process.stderr.write(
    plain(
      `Call ${call} has ${pieces.length} pieces. Asking ${model} at ${server} at most ${maxCalls} times; no tool will run.\n`,
    ),
  );

  const rewrite = (line: string): unknown => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${line}`);
  const onProgress = ({ phase, calls, suspects }: BacktrackProgress): unknown =>
    rewrite(`${phase}: ${calls} calls, ${suspects.length} in question`);
  const [narrow, follow] = [!flags['no-narrow'], !flags['no-follow']];
  const data = await backtrack(recording, {
    provider,
    wrong,
    call,
    model: flags.model,
    maxCalls,
    noise,
    narrow,
    follow,
    onProgress,
  });
  rewrite('');
  return { data, lines: formatBacktrack(data), isNegative: data.verdict !== 'confirmed' };
}
