import { fork } from 'node:child_process';
import { once } from 'node:events';

// A developer's shell may have tracing on, which would slow a peer and send its runs to a vendor.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(LANGCHAIN|LANGSMITH|OPENAI)_/.test(name))),
  OPENAI_AGENTS_DISABLE_TRACING: '1',
};

function start(file, job, stderr) {
  const stdio = ['ignore', 'ignore', stderr, 'ipc'];
  return fork(new URL(file, import.meta.url), [JSON.stringify(job)], { env, execArgv: [], stdio });
}

/**
 * Runs `file` in a fresh process and collects the figures that it sends. If it did not finish, `stopped.reason` says
 * why; `stopped.error` is set as well unless it merely ran out of time or memory.
 */
export async function measureInProcess(file, job, limitSeconds) {
  const child = start(file, job, 'pipe');
  const figures = {};
  let stderr = '';
  child.on('message', (message) => Object.assign(figures, message));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));

  const timer = setTimeout(() => child.kill('SIGKILL'), limitSeconds * 1000);
  const [code, signal] = await once(child, 'close');
  clearTimeout(timer);

  if (code === 0) return { figures };
  if (child.killed) return { figures, stopped: { reason: `over ${limitSeconds} s` } };
  // A SIGKILL that we did not send is the kernel reclaiming memory.
  if (signal === 'SIGKILL' || stderr.includes('heap out of memory')) {
    return { figures, stopped: { reason: 'out of memory' } };
  }
  return { figures, stopped: { reason: 'failed', error: stderr.trim() || `Ended with ${signal ?? code}.` } };
}

/** Starts the model server in a process of its own, so that its CPU time is nobody's figure. */
export function startServer(settings) {
  const child = start('../scenario/server.js', settings, 'inherit');
  return new Promise((resolve, reject) => {
    child.once('message', ({ baseURL }) => resolve({ baseURL, stop: () => child.kill() }));
    child.once('exit', () => reject(new Error('The model server did not start.')));
  });
}
