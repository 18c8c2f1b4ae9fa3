import { expect, test } from 'vitest';
import { tooOldFor } from '../../../src/code/git/git.js';

test.each([
  ['papply', '2.9.5', '2.25.0'],
  ['papply', '2.24.4', '3.0.0'],
  ['SHA-256 repositories', '2.28.1', '2.29.0'],
  ['SSH signatures', '2.33.8', '2.34.1'],
] as const)('for %s, git %s is refused and %s is not', (feature, old, enough) => {
  expect(tooOldFor(feature, '/bin/git', old, 'fetch')?.message).toBe(
    `git ${old} at /bin/git is too old for ${feature}.`,
  );
  expect(tooOldFor(feature, '/bin/git', enough, 'fetch')).toBeUndefined();
});
