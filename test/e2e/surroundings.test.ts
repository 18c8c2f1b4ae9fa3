import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const CRON = 'env -i PATH=/usr/bin:/bin';
const PAPPLY = '/usr/local/bin/papply';

/** Ruby that tells what it sees. Splitting the owner's name fails unless the locale is UTF-8. */
const LOOK = `[\`which facter\`.chomp, ENV['RUBYOPT'] || ENV['GEM_HOME'] || 'clean', File.read('/srv/out/owner').split(/\\n/).first].join(' ')`;

test("under the vendor's layout, facts, commands and the classifier see the same from cron as from a foreign login", async () => {
  await site.push('master', {
    ...motd(
      "${facts['look']}\\n${::classified}\\n${inline_template('<%= $0 %> <%= caller.last %>')}",
      "exec { 'look': command => '/bin/sh -c \"echo $(which facter) ${RUBYOPT:-clean} $(locale charmap 2>&1) >/srv/out/exec\"' }",
    ),
    'modules/look/lib/facter/look.rb': `Facter.add(:look) { setcode { ${LOOK} } }`,
    enc: `#!/usr/bin/ruby\nputs "parameters: { classified: #{${LOOK}} }"`,
  });
  await site.configure({ enc: 'enc', certname: 'web1' });
  await machine.write('/srv/out/owner', 'Zoë\n');
  await machine.sh('mkdir -p /opt/puppetlabs/{bin,puppet/bin} /srv/aside; mv /usr/bin/{puppet,facter} /srv/aside');
  try {
    const missing = await machine.papply('run');
    expect(missing.code).toBe(1);
    expect(missing.stderr).toMatch(
      /Puppet is not installed.*Install the package.*Only on a machine that papply is to manage/s,
    );

    await machine.sh(`cd /opt/puppetlabs; cp /srv/aside/* puppet/bin
      install /opt/checkout/test/support/vendor-wrapper.sh puppet/bin/wrapper.sh
      for name in puppet facter; do ln -s ../puppet/bin/wrapper.sh bin/$name; done`);
    const login = 'env RUBYOPT=-rmissing GEM_HOME=/home/ada/.gem LANG=nb_NO.UTF-8 LC_CTYPE=UTF-8';
    for (const start of [CRON, `mkdir /srv/out/gone; cd /srv/out/gone; rmdir $PWD; ${login}`]) {
      const { code, output } = await machine.try(`rm -f /srv/out/{motd,exec}; ${start} ${PAPPLY} run`);
      expect(code, output).toBe(0);
      expect((await machine.read('/srv/out/motd')).split('\n')).toEqual([
        '/opt/puppetlabs/bin/facter clean Zoë',
        '/opt/puppetlabs/bin/facter clean Zoë',
        expect.stringMatching(/^\/opt\/puppetlabs\/puppet\/bin\/puppet .*launcher.rb/),
      ]);
      expect(await machine.read('/srv/out/exec')).toBe('/opt/puppetlabs/bin/facter clean UTF-8\n');
    }
  } finally {
    await machine.sh('mv /srv/aside/* /usr/bin; rm -rf /opt/puppetlabs');
  }
});

test('a locale that the machine has is kept, and its decimal comma does not upset the lock', async () => {
  await site.push('master', { ...motd('hello'), enc: '#!/bin/sh\necho $LANG >/srv/out/lang; sleep 1; echo {}' });
  await site.configure({ enc: 'enc', certname: 'web1' });
  await machine.sh("cd /usr/lib/locale; cp -rT C.utf8 xx_XX.utf8; LC_ALL=C sed -i 's/[.]/,/g' xx_XX.utf8/LC_NUMERIC");
  const env = { LANG: 'xx_XX.UTF-8' };
  expect(await machine.sh('locale decimal_point', { env })).toBe(',');

  // Waiting for a lock is what takes a fraction of a second.
  const [first, second] = await Promise.all([1, 2].map(() => machine.papply('fetch --wait 1m', { env })));
  expect([first.code, second.code], first.output + second.output).toEqual([0, 0]);
  expect(await machine.read('/srv/out/lang')).toBe('xx_XX.UTF-8\n');
});

test('a config file that passes only under sudo, and scripts on a noexec file system, are named', async () => {
  await site.push('master', {
    ...motd('hello'),
    'modules/site/facts.d/rack.sh': '#!/bin/sh\necho rack=7',
    enc: '#!/bin/sh\necho {}',
  });
  await machine.sh(`chown 1234 /etc/papply/config.yaml; mkdir -p ${STATE}; mount --bind -o noexec ${STATE} ${STATE}`);
  const sudo = { env: { SUDO_UID: '1234' } };
  const ownership = /config.yaml belongs to another user .* a scheduled run refuses it/;
  try {
    const { code, output } = await machine.papply('run', sudo);
    expect(code, output).toBe(0);
    expect(output).toMatch(ownership);
    expect(output).toMatch(/Warning: The facts of \S+facts.d\/rack.sh are missing: .* noexec/);
    expect((await machine.papply('fetch --enc enc --certname web1', sudo)).stderr).toContain(
      `since ${STATE} is mounted noexec`,
    );
    const { findings } = (await machine.papply('doctor --json', sudo)).json;
    const warnings = findings.filter(({ result }) => result === 'warning').map(({ message }) => message);
    expect(warnings).toContainEqual(expect.stringMatching(ownership));
    expect(warnings).toContainEqual(expect.stringContaining(`${STATE} is mounted noexec`));
    expect((await machine.papply('fetch')).code).toBe(64);
  } finally {
    await machine.sh(`umount ${STATE}`);
  }
});
