import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/live/*.test.ts'],
    testTimeout: 300_000,
    disableConsoleIntercept: true,
    // Node loads the built package untouched, as it does for users.
    server: { deps: { external: [/\/pkg\/.*\.js$/] } },
  },
});
