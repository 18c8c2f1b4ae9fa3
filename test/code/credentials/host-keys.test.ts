import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hostPolicy } from '../../../src/code/credentials/host-keys.js';
import { scratchDir } from '../../support/scratch.js';

test('strict checking holds, however ssh spells the names of its options', async () => {
  const printed = `${scratchDir()}/printed`;
  writeFileSync(printed, 'HostName git.example.test\nStrictHostKeyChecking yes\nUserKnownHostsFile /etc/Known\n');
  expect(await hostPolicy('git', `sh -c 'cat ${printed}' ssh`, new AbortController().signal)).toEqual({
    hostname: 'git.example.test',
    files: ['/etc/Known'],
    strict: true,
  });
});
