import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withFolderLock } from '../../src/system/files/folder-lock.js';
import { scratchDir } from '../support/scratch.js';

test('a lock is waited for only while its holder may be alive', async () => {
  const dir = scratchDir();
  let own = '';
  await withFolderLock(dir, new AbortController().signal, () => {
    [own] = readdirSync(dir);
  });
  // With this signal, any wait fails.
  const mustWait = () =>
    withFolderLock(dir, AbortSignal.abort(), () => {}).then(
      () => false,
      () => true,
    );

  mkdirSync(join(dir, own.replace(/\d+$/, '99999999')));
  expect([await mustWait(), readdirSync(dir)]).toEqual([false, []]);

  for (const claim of [own.replace(/\d+$/, String(process.ppid)), '.papply-lock.elsewhere.99999999']) {
    mkdirSync(join(dir, claim));
    expect([await mustWait(), readdirSync(dir)]).toEqual([true, [claim]]);
    utimesSync(join(dir, claim), 0, 0);
    expect([await mustWait(), readdirSync(dir)]).toEqual([false, []]);
  }
});
