import { stepAt, writeScript } from './script.js';

/** What every subject builds its agent from, and the check that its runs did all the work. */
export function createScenario(settings) {
  const { system, message, tools, calls, results, tokens, answer } = writeScript(settings);
  const { baseURL, modelDelayMs } = settings;
  let toolRuns = 0;
  let wrongArguments = 0;
  let tokensHeard = 0;

  const toolNamed = (name) => async (args) => {
    const call = calls[args.step];
    toolRuns++;
    if (call?.name !== name || call.args.query !== args.query) wrongArguments++;
    return results[args.step];
  };

  const replies = [...calls.map((call) => ({ call })), { answer }];
  function replyNow(messageCount) {
    const reply = replies[stepAt(messageCount)];
    if (!reply) throw new Error(`The script has no reply to a conversation of ${messageCount} messages.`);
    return reply;
  }
  const replyLater = (count) => new Promise((resolve) => setTimeout(resolve, modelDelayMs, count)).then(replyNow);

  /** Takes the answers of all runs since the last check. */
  function check(answers) {
    for (const given of answers) {
      if (given !== answer) throw new Error(`Wrong answer: ${String(JSON.stringify(given)).slice(0, 200)}`);
    }
    expectCount('tool runs', toolRuns, answers.length * calls.length);
    expectCount('tool runs with wrong arguments', wrongArguments, 0);
    if (baseURL) expectCount('streamed tokens', tokensHeard, answers.length * tokens.length);
    toolRuns = tokensHeard = 0;
  }

  return {
    settings,
    system,
    message,
    tools: tools.map((tool) => ({ ...tool, execute: toolNamed(tool.name) })),
    maxModelCalls: replies.length,
    endpoint: baseURL && { baseURL, apiKey: 'sk-benchmark-placeholder' },
    model: 'bench-model',
    reply: modelDelayMs ? replyLater : replyNow,
    onToken(text) {
      if (text) tokensHeard++;
    },
    check,
  };
}

function expectCount(what, actual, expected) {
  if (actual !== expected) throw new Error(`Expected ${expected} ${what}, but there were ${actual}.`);
}
