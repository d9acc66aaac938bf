import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['js/generated', 'pkg', 'target']),
  js.configs.recommended,
  { ignores: ['js/**', 'www/**'], languageOptions: { globals: globals.node } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['js/**/*.ts', 'www/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  { files: ['www/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
);
