// The child process of a stdio server.

import type { McpStdioTransport } from './options.js';

// The little of Node's API that is used here, since the package has no types of Node's.
interface Emitter {
  on(event: string, listener: (...args: never[]) => void): unknown;
}

interface Output extends Emitter {
  setEncoding(encoding: string): unknown;
  destroy(): unknown;
}

interface Child extends Emitter {
  readonly stdin: Emitter & { write(text: string): unknown; end(): unknown };
  readonly stdout: Output;
  readonly stderr: Output;
  kill(signal: string): unknown;
}

interface NodeProcess {
  readonly env: Readonly<Record<string, string | undefined>>;
  getBuiltinModule?(id: 'node:child_process'): {
    spawn(command: string, args: readonly string[], options: object): Child;
  };
  getBuiltinModule?(id: 'node:fs'): {
    existsSync(path: string): boolean;
    statSync(path: string): { isDirectory(): boolean };
  };
}

/** What a program needs to run at all. The rest of the environment may hold keys that are not the server's business. */
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR|TEMP|PATHEXT|COMSPEC|WINDIR|SYSTEM(ROOT|DRIVE)|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|PROGRAM(DATA|FILES.*)|PROCESSOR_ARCHITECTURE)$/i;
const STDERR_CHARS = 2000;
/** How long the process gets to end, after its input closes and again after SIGTERM. */
const GRACE_MS = 1000;
/** How long its last output may take. A process that it started can hold the pipes open for ever. */
const LAST_OUTPUT_MS = 200;

export interface ProcessListener {
  onOutput(bytes: Uint8Array): void;
  onEnd(reason: string): void;
}

export class ServerProcess {
  /** Rejects if the program could not be started. */
  readonly started: Promise<void>;
  readonly #ended: Promise<void>;
  readonly #child: Child;
  #listener: ProcessListener | undefined;
  #stderr = '';

  constructor({ command, args = [], env, cwd }: McpStdioTransport, listener: ProcessListener) {
    const node = (globalThis as { process?: NodeProcess }).process;
    // Not an import, which a bundler would try to resolve for a browser.
    const childProcess = node?.getBuiltinModule?.('node:child_process');
    if (!node || !childProcess) throw new Error("the stdio transport needs Node; use { transport: 'http' } here");
    // Node would blame the command.
    const fs = node.getBuiltinModule?.('node:fs');
    if (cwd && !(fs?.existsSync(cwd) && fs.statSync(cwd).isDirectory()))
      throw new Error(`its \`cwd\`, '${cwd}', is not a folder`);
    const inherited = Object.fromEntries(Object.entries(node.env).filter(([name]) => INHERITED.test(name)));
    const child = childProcess.spawn(command, args, { cwd, env: { ...inherited, ...env }, windowsHide: true });
    [this.#child, this.#listener] = [child, listener];
    this.started = new Promise((resolve, reject) => {
      child.on('spawn', resolve);
      child.on('error', reject);
    });
    this.#ended = new Promise((resolve) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      child.on('exit', () => {
        timer = setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()), LAST_OUTPUT_MS);
      });
      child.on('close', (code: number | null, signal: string | null) => {
        clearTimeout(timer);
        this.#listener?.onEnd(this.#epitaph(signal ?? `exit code ${code}`));
        resolve();
      });
    });
    // A write fails if the process has ended, which `close` reports.
    child.stdin.on('error', () => {});
    child.stdout.on('data', (bytes: Uint8Array) => this.#listener?.onOutput(bytes));
    child.stderr.setEncoding('utf8');
    child.stderr.on('data', (text: string) => (this.#stderr = (this.#stderr + text).slice(-STDERR_CHARS)));
  }

  write(line: string): void {
    this.#child.stdin.write(line);
  }

  /** Its listener hears no more. */
  async stop(): Promise<void> {
    this.#listener = undefined;
    this.#child.stdin.end();
    const timers = ['SIGTERM', 'SIGKILL'].map((signal, at) =>
      setTimeout(() => this.#child.kill(signal), (at + 1) * GRACE_MS),
    );
    await this.#ended;
    timers.forEach((timer) => clearTimeout(timer));
  }

  #epitaph(how: string): string {
    // A word that was cut could be the end of a secret, which masking would not recognise.
    const said = (this.#stderr.length < STDERR_CHARS ? this.#stderr : this.#stderr.replace(/^\S*/, '')).trim();
    return `The server ended with ${how}.${said && ` Its last output on stderr:\n${said}`}`;
  }
}
