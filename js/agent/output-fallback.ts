// What stands in for an answer that fails the output schema.

import { invalidArgument } from '../errors.js';
import type { OutputSchemaError } from '../guards/errors.js';
import { ignore, isThenable, messageOf } from '../host/values.js';
import type { Runner } from '../runner/runner.js';
import { type OutputFallbackOptions, type OutputParser, validate } from './output.js';

const PREVIEW_CHARS = 200;

/** An asynchronous schema checks the canned value only when it is used. */
export function checkCanned(parser: OutputParser, { canned }: OutputFallbackOptions): void {
  try {
    const value = canned === undefined ? undefined : validate(parser, canned);
    if (isThenable(value)) value.then(undefined, ignore);
  } catch (cause) {
    throw invalidArgument(`outputFallback(): \`canned\` fails the output schema: ${messageOf(cause)}`);
  }
}

export async function fallBack(
  runner: Runner,
  parser: OutputParser,
  options: OutputFallbackOptions,
  error: OutputSchemaError,
  retriesSpent: number | undefined,
): Promise<unknown> {
  const common = {
    rawOutputPreview: error.rawOutput.slice(0, PREVIEW_CHARS),
    ...(retriesSpent === undefined ? {} : { retriesSpent }),
  };
  runner.emit('agentfootprint.resilience.output_fallback_triggered', {
    ...common,
    stage: error.stage,
    primaryErrorMessage: error.message,
  });
  try {
    return await validate(parser, await options.fallback(error, error.rawOutput));
  } catch (thrown) {
    if (options.canned === undefined) throw thrown;
    runner.emit('agentfootprint.resilience.output_canned_used', { ...common, fallbackErrorMessage: messageOf(thrown) });
    return validate(parser, options.canned);
  }
}
