import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig } from 'vitest/config';

const lensPeerStub = fileURLToPath(new URL('tests/support/viewers/lens-peer-stub.ts', import.meta.url));

// Lens announces each mount before its stage, so it warns about every chart that has a subflow.
const harmlessLensWarning =
  /^(\[traceStructureRecorder\] onSubflowMounted fired for unknown rootStageId [^\n]*(\n|$))+$/;

export default defineConfig({
  resolve: {
    // Anchored, so that `agentfootprint-wasm` and `agentfootprint-lens` resolve as usual.
    alias: [{ find: /^agentfootprint(\/.*)?$/, replacement: lensPeerStub }],
  },
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: [...configDefaults.exclude, 'tests/live/**'],
    pool: 'forks',
    execArgv: ['--expose-gc'],
    testTimeout: 30_000,
    server: {
      deps: {
        // The alias only reaches code that Vite transforms.
        inline: ['agentfootprint-lens'],
        // Node loads the built package untouched, as it does for users.
        external: [/\/pkg\/.*\.[cm]?js$/],
      },
    },
    onConsoleLog: (text) => (harmlessLensWarning.test(text) ? false : undefined),
  },
});
