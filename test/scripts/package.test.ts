import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readElf } from '../../scripts/package/elf.mjs';
import { debDepends, undeclarable } from '../../scripts/package/libraries.mjs';
import { endOfSupport, recommendedMajor, supportWarning } from '../../scripts/package/support.mjs';

test("support ends on the days in Node's release schedule", () => {
  expect([20, 21, 22, 23, 24, 25, 26, 27].map(endOfSupport).join(' ')).toBe(
    '2026-04-30 2024-06-01 2027-04-30 2025-06-01 2028-04-30 2026-06-01 2029-04-30 2030-04-30',
  );
});

test('the warning starts the day after, and names a Node that is still supported', () => {
  expect(supportWarning(22, new Date('2027-04-30T23:59Z'))).toBeUndefined();
  expect(supportWarning(22, new Date('2027-05-01'))).toMatch(/^Node 22 left support on 2027-04-30.*--node 24\n/s);
  expect(supportWarning(24, new Date('2028-05-01'))).toContain('--node 26\n');
  expect(supportWarning(26, new Date('2029-05-01'))).toContain('--node 27\n');
  const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(scripts.release).toContain(`--node ${recommendedMajor(new Date(0))} `);
});

test('the .deb depends on the newest version that is needed of each library, and no other library is let through', () => {
  const libraries = new Map([
    ['libatomic.so.1', ['LIBATOMIC_1.0']],
    ['libm.so.6', ['GLIBC_2.29', 'GLIBC_2.2.5']],
    ['libc.so.6', ['GLIBC_2.9', 'GLIBC_2.28', 'GLIBC_ABI_DT_RELR']],
    ['libstdc++.so.6', ['GLIBCXX_3.4', 'GLIBCXX_3.4.25', 'GLIBCXX_3.4.9']],
  ]);
  expect(debDepends(libraries)).toEqual(['libc6 (>= 2.29)', 'libstdc++6 (>= 8)', 'libatomic1']);
  expect(undeclarable(libraries)).toEqual([]);
  libraries.set('libstdc++.so.6', ['GLIBCXX_3.4.99']).set('libssl.so.3', []);
  expect(undeclarable(libraries)).toEqual(['libstdc++.so.6', 'libssl.so.3']);
});

test('an executable that is cut short is not taken for one that needs nothing', () => {
  const whole = readFileSync('/bin/sh');
  expect([...readElf(whole).libraries.keys()]).toContain('libc.so.6');
  for (const length of [0, 10, 64, whole.length - 100]) expect(readElf(whole.subarray(0, length))).toBeUndefined();
});
