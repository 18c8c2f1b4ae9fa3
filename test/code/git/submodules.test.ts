import { expect, test } from 'vitest';
import { submoduleUrl } from '../../../src/code/git/submodules.js';

test.each([
  ['gitlab:puppet.git', '../m.git', 'gitlab:m.git'],
  ['git@host:ops/puppet.git', '../../lib/m.git', 'git@host:lib/m.git'],
  ['https://host/ops/puppet.git/', '../m.git', 'https://host/ops/m.git'],
  ['/srv/puppet', './m', '/srv/puppet/m'],
  ['/srv/puppet', 'host:m.git', 'host:m.git'],
])('from %s, %s is %s', (parent, url, resolved) => {
  expect(submoduleUrl(parent, url)).toBe(resolved);
});
