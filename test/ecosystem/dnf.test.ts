import { expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();

test('where there is no apt, dnf installs what is missing, and r10k once a Puppetfile asks for it', async () => {
  await site.push('master', { README: 'A module' }, { repo: 'lib' });
  await site.push('master', { ...motd('master'), Puppetfile: "mod 'lib', git: 'gitlab:lib.git', branch: 'master'" });
  await machine.install('systemd', 'cron', 'dnf', 'createrepo-c');
  await machine.write(
    '/srv/rpms/ssh.spec',
    `Name: openssh-clients
Version: 1
Release: 1
Summary: This machine's own ssh
License: BSD
AutoReqProv: no
%define __os_install_post %{nil}
%description
%package -n rubygem-r10k
Summary: And its r10k
AutoReqProv: no
%description -n rubygem-r10k
%install
install -Dt %{buildroot}/usr/bin /usr/bin/ssh /usr/bin/r10k
%files
/usr/bin/ssh
%files -n rubygem-r10k
/usr/bin/r10k
`,
  );
  await machine.sh(`cd /srv/rpms; rpmbuild -bb --define '_rpmdir /srv/rpms' ssh.spec; createrepo_c .`);
  await machine.write('/etc/yum.repos.d/site.repo', '[site]\nname=site\nbaseurl=file:///srv/rpms\ngpgcheck=0\n');

  await machine.without('/usr/bin/apt-get /usr/bin/ssh /usr/bin/r10k', async () => {
    const noPuppet = await machine.without('/usr/bin/puppet', () => machine.papply('bootstrap --no-run'));
    expect(noPuppet.code).toBe(1);
    expect(noPuppet.stderr).toMatch(/dnf has no package for Puppet.*Add a package repository/s);

    const { json } = await machine.papply('bootstrap --no-run --json');
    expect(json).toMatchObject({
      exitCode: 0,
      installed: ['openssh-clients', 'rubygem-r10k'],
      fetched: { branch: 'master' },
    });
  });
});
