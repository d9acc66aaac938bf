import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['js/generated', 'pkg', 'target']),
  js.configs.recommended,
  { ignores: ['js/**'], languageOptions: { globals: globals.node } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['js/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);
