import { defineConfig } from 'vitest/config';

// An exported page carries these along, so the notice goes with the script.
const notice = `/*! Includes Preact (MIT licence, copyright Jason Miller). The fonts are Inter and
JetBrains Mono (SIL Open Font License 1.1, copyright their project authors). */`;

export default defineConfig({
  base: './',
  esbuild: { legalComments: 'inline' },
  // One classic script and one style sheet, fonts included: the executable embeds them, and an
  // exported page inlines them.
  build: {
    target: 'es2022',
    assetsInlineLimit: Infinity,
    cssCodeSplit: false,
    modulePreload: false,
    reportCompressedSize: false,
    rollupOptions: {
      output: {
        format: 'iife',
        banner: notice,
        entryFileNames: 'app.js',
        assetFileNames: 'app[extname]',
      },
    },
  },
  test: {
    projects: [
      { extends: true, test: { name: 'unit', include: ['tests/unit/**/*.test.ts'] } },
      {
        test: {
          name: 'api',
          include: ['tests/api/**/*.test.ts'],
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
      {
        test: {
          name: 'browser',
          include: ['tests/browser/**/*.test.ts'],
          // One Chromium at a time. The limits are for a hang, not for a loaded machine.
          pool: 'forks',
          poolOptions: { forks: { singleFork: true } },
          testTimeout: 240_000,
          hookTimeout: 240_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
    ],
  },
});
