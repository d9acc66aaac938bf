import fc from 'fast-check';

/** Any subset of the agent options that change the course of a run. */
export const agentOptions = (mostIterations, others = {}) =>
  fc.record(
    {
      reactMode: fc.constantFrom('dynamic', 'classic', 'dynamic-grouped'),
      maxIterations: fc.integer({ min: 1, max: mostIterations }),
      wrapUpAtMaxIterations: fc.boolean(),
      toolConcurrency: fc.integer({ min: 1, max: 3 }),
      maxToolResultChars: fc.integer({ min: 1, max: 300 }),
      temperature: fc.constantFrom(0, 0.5),
      ...others,
    },
    { requiredKeys: [] },
  );
