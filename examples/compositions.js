// A sequence of a conditional, a loop and two parallel reviews, as one run.

import { Conditional, LLMCall, Loop, mock, Parallel, Sequence } from 'agentfootprint-wasm';

/** Each stand-in model wraps its message in its own name, so the answer shows the path. */
function step(name) {
  const provider = mock({ respond: ({ messages }) => `${name}(${messages.at(-1).content})` });
  return LLMCall.create({ provider, model: 'scripted' }).build();
}

const route = Conditional.create()
  .when('billing', ({ message }) => message.includes('refund'), step('billing'))
  .otherwise('general', step('general'))
  .build();
const reviews = Parallel.create()
  .branch('facts', step('facts'))
  .branch('style', step('style'))
  .mergeWithFn(({ facts, style }) => `${facts}\n${style}`)
  .build();
const pipeline = Sequence.create()
  .step('route', route)
  .step('polish', Loop.create().repeat(step('edit')).times(2).build())
  .step('review', reviews)
  .build();
console.log(await pipeline.run('refund'));

// It prints:
// facts(edit(edit(billing(refund))))
// style(edit(edit(billing(refund))))
