import { expect, test } from 'vitest';
import { coreTypeHint } from '../../src/puppet/core-types.js';

test.each([
  ["Unknown resource type: 'ssh_authorized_key' (file: /site.pp)", /puppet-module-puppetlabs-sshkeys-core/],
  ['Resource type not found: Mount (file: /site.pp)', /puppet-module-puppetlabs-mount-core/],
  ['Invalid resource type selboolean', /puppet-module-puppetlabs-selinux-core/],
  ["Unknown resource type: 'yumrepo'", /puppetlabs-yumrepo_core to the repository\.$/],
])('%s', (error, cure) => {
  expect(coreTypeHint(error)).toMatch(cure);
});

test("a site's own types are not taken for Puppet's", () => {
  for (const type of ['cron::job', 'hosts', 'my::host'])
    expect(coreTypeHint(`Unknown resource type: '${type}'`)).toBeUndefined();
});
