import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileNameOf } from '../../../../src/operator/fleet/jobs/facts.js';

test('a file of facts is named after the certname', () => {
  expect(fileNameOf('web-1.example.com')).toBe('web-1.example.com.json');
});

test('whatever a host calls itself, its file is a plain, visible one in the folder, and its own on any file system', () => {
  const odd = fc.constantFrom('', '..', '../a', '.a', '-a', 'a/b', 'a_b', 'A_B', 'a\nb', 'a'.repeat(300));
  const name = fc.oneof(odd, fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(name, name, (one, other) => {
      expect(fileNameOf(one)).toMatch(/^[a-z0-9_+][a-z0-9_.@+-]{0,249}\.json$/);
      expect(fileNameOf(one) === fileNameOf(other)).toBe(one === other);
    }),
    { seed: 1, numRuns: 500 },
  );
});
