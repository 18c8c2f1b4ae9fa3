import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { asFailure, diskFault } from '../../src/system/failure.js';

const kindOf = (message: string, fields = {}) => asFailure(Object.assign(new Error(message), fields), 'apply').kind;

test('an error is a fault of the disk by its code, whatever its message says', () => {
  for (const code of ['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES', 'EPERM']) expect(kindOf('no', { code })).toBe('disk');
  expect(kindOf('Unknown system error', { code: 'UNKNOWN', errno: -constants.errno.EDQUOT })).toBe('disk');
  expect(kindOf("open '/srv/No space left on device/EACCES'", { code: 'ENOENT' })).toBe('other');
  expect(kindOf('Disk quota exceeded')).toBe('other');
});

test("a program's output tells of the disk only in the system's own words", () => {
  expect(diskFault('No space left on device @ io_write - /var/x')?.hint).toContain('disk is full');
  expect(diskFault('write error: Disk quota exceeded')?.kind).toBe('disk');
  expect(diskFault('rate limit quota exceeded')).toBeUndefined();
  expect(diskFault('there is no space left in the pool')).toBeUndefined();
});
