import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shellJoin } from '../../../src/system/process/shell.js';
import { holds } from '../../support/property.js';

test('a real shell reads quoted words back unchanged', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab =-~#*?[]{}$`\'"\\!;&|<>()%\n\té✓') });
  holds(
    fc.property(fc.array(word, { minLength: 1, maxLength: 30 }), (words) => {
      const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${shellJoin(words)}`], { encoding: 'utf8' });
      expect(printed.split('\0').slice(0, -1)).toEqual(words);
    }),
    60,
  );
});

test('a word that looks like an assignment is not taken for one', () => {
  expect(shellJoin(['a=b', '--fact=a=b'])).toBe("'a=b' --fact=a=b");
});
