// The command line: reading its arguments, and turning errors into messages and exit codes.
/// <reference types="node" />

import { parseArgs } from 'node:util';
import { DEFAULT_MAX_CALLS } from '../explain/backtrack.js';
import { messageOf } from '../host/values.js';
import { COMMANDS, FLAGS } from './commands.js';
import { plain } from './format.js';
import { DEFAULT_PORT } from './view.js';

const HELP = `Explains recordings of agent runs, packed or JSON. Of a recording of several runs, it explains the latest.

Usage: agentfootprint-wasm <command> [options]

  show <file>                 The run's model calls, and how it ended
  context <file> [--call N]   What the model saw in a call, and what was left out
  diff <file> <file>          What differs between two runs
  why <file> --wrong TEXT     Which context caused a wrong answer. This calls a model
  view [file]                 Open the recording, or else the playground, in a browser

  --call N                    Counts model calls from 1. The last by default
  --json                      Print JSON
  -h, --help                  Print this

Options of why:
  --wrong TEXT                What a wrong answer contains
  --wrong-pattern REGEXP      Or an expression that it matches, without slashes
  --base-url URL              An OpenAI-compatible server. By default OPENAI_BASE_URL, else OpenAI.
                              OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL
  --model NAME                Replaces the recorded model's name
  --max-calls N               The budget of model calls. ${DEFAULT_MAX_CALLS} by default
  --noise RATE                How often the answer flips by chance; 0 if never. Estimated by default
  --no-narrow                 Stop at the piece, and do not look for the sentence
  --no-follow                 Do not go on to what caused a tool result or an earlier reply

Options of view:
  --port N                    The port on 127.0.0.1; 0 for any. By default ${DEFAULT_PORT}, or any if that is in use
  --no-open                   Only print the address. BROWSER names the program that opens it

Exit codes: 0 done, the runs are the same, or a cause was confirmed; 1 the runs differ, or no cause
was confirmed; 2 the command or a file is at fault.
`;

export async function main(args: string[]): Promise<number> {
  try {
    const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    const [name, ...files] = positionals;
    if (flags.help || name === undefined) {
      (flags.help ? process.stdout : process.stderr).write(HELP);
      return flags.help ? 0 : 2;
    }
    const command = COMMANDS.get(name);
    if (command === undefined) throw new Error(`There is no command '${name}'. See --help.`);
    if (files.length !== command.files && !(command.isFileOptional && files.length === 0))
      throw new Error(`${name} takes ${command.files} file(s), but got ${files.length}. See --help.`);
    const unused = Object.keys(flags).find((flag) => flag !== 'json' && !command.flags.includes(flag));
    if (unused !== undefined) throw new Error(`${name} does not take --${unused}. See --help.`);

    const { data, lines, isNegative } = await command.run(files as [string, string], flags);
    process.stdout.write(`${plain(flags.json ? JSON.stringify(data, undefined, 2) : lines.join('\n'))}\n`);
    return isNegative ? 1 : 0;
  } catch (error) {
    process.stderr.write(
      `agentfootprint-wasm: ${plain(messageOf(error).replace(/ To specify a positional.*/s, ' See --help.'))}\n`,
    );
    return 2;
  }
}
