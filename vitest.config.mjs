import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { embedForVite } from './scripts/embed.mjs';

/** As the build does, so that unit tests can import the modules that carry Ruby. */
const rubyAsText = {
  name: 'ruby-as-text',
  transform: (code, id) => (id.endsWith('.rb') ? `export default ${JSON.stringify(code)};` : undefined),
};

export default defineConfig({
  test: {
    // A scenario often waits for a timer or a server, so it takes more workers than cores to keep those busy.
    maxWorkers: availableParallelism() + 2,
    projects: [
      {
        plugins: [rubyAsText, embedForVite],
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{quick,e2e,ecosystem,platforms}/**'],
          testTimeout: 60_000,
        },
      },
      { test: { name: 'quick', include: ['test/quick/*.test.ts'], testTimeout: 120_000 } },
      { test: { name: 'slow', include: ['test/quick/slow/*.test.ts'], testTimeout: 300_000 } },
      ...['e2e', 'ecosystem', 'platforms'].map((name) => ({
        test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 300_000, hookTimeout: 600_000 },
      })),
    ],
  },
});
