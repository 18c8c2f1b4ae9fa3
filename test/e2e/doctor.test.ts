import { expect, test } from 'vitest';
import { CRON_JOB, EYAML, like, useDoctor } from '../support/doctor.js';
import { motd, SERVED, STATE } from '../support/site.js';

const { site, machine, doctor } = useDoctor();

const makeKeys = (key, cert, days = 365) =>
  machine.sh(
    `cd /srv/out; openssl req -x509 -newkey rsa:2048 -nodes -days ${days} -subj /CN=test -keyout ${key} -out ${cert}`,
  );

/** Every file that papply or Puppet could have touched. The site's own servers keep logs. */
const snapshot = () =>
  machine.sh(`find /etc /root/.ssh /home /run/papply /var/cache/puppet /var/lib/puppet /var/tmp ${STATE} \
    ! -type d -printf '%p %m %s %T@\\n' -o -printf '%p %m\\n' 2>/dev/null | sort || true`);

test('a sound machine passes, and nothing on it changes, before its first run or after', async () => {
  await site.push('master', motd('master'));
  const canary = await site.push('feature/x', {
    ...motd('x'),
    ...EYAML,
    'bin/enc': '#!/bin/sh\necho "environment: feature_x"',
  });
  await site.configure({ branch: 'feature/x', enc: 'bin/enc', 'report-url': 'http://autoserver/status/405' });
  await makeKeys('private.pem', 'public.pem');
  await machine.write('/etc/cron.d/papply', CRON_JOB);
  const cron = await machine.start('cron -f');

  const fresh = await snapshot();
  const first = await doctor();
  expect(await snapshot()).toBe(fresh);
  expect(first.code).toBe(0);
  expect(first.problems.map(({ message }) => message)).toEqual(like(/host key of autoserver .*SHA256:.* not on file/));

  expect((await machine.papply('run')).code).toBe(0);
  await machine.sh(': >/srv/site/web.log');
  const used = await snapshot();
  const { code, stdout, stderr } = await machine.papply('doctor');
  expect(await snapshot()).toBe(used);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.trim().split('\n')).toEqual(
    like(
      /^ok +config +\/etc\/papply\/config.yaml is valid$/,
      /^ok +puppet +Puppet [789]\./,
      /^ok +git +git 2\./,
      /^ok +credentials +ssh-config http:/,
      /^ok +credentials +ssh-key http:/,
      /^ok +remote +gitlab:puppet.git answers, and has 2 branches$/,
      /^ok +classifier +bin\/enc answers, and names the environment feature_x$/,
      `^ok +branch +feature/x at ${canary.slice(0, 7)} is the environment feature_x .from the classifier.$`,
      /^ok +eyaml +Puppet's Ruby has hiera-eyaml$/,
      /^ok +eyaml +The key \/srv\/out\/private.pem, for the repository's hiera.yaml$/,
      /^ok +eyaml +Each secret in this machine's catalog can be decrypted$/,
      /^ok +health +No checks are set$/,
      /^ok +reports /,
      /^ok +modes /,
      /^ok +space +[\d.]+ [MG]B free/,
      /^ok +schedule +\/etc\/cron.d\/papply runs papply every 30m$/,
      /^ok +agent /,
      /^ok +old-script /,
      /^$/,
      /^All is well\.$/,
    ),
  );
  expect(await machine.read('/srv/site/web.log')).not.toContain('POST');
  expect(await machine.processes(/ssh.*gitlab|\[mux\]/)).toEqual([]);
  await cron.stop();
});

test('one bad credential, setting or program does not hide the next', async () => {
  await makeKeys('client.key', 'client.pem');
  await makeKeys('other.key', 'ca.pem', 2);
  await machine.sh(`ssh-keygen -q -t ed25519 -N secret -f /srv/out/key; chmod 644 /srv/out/key`);
  await site.configure({
    'ssh-config': `${SERVED}/gone`,
    'ssh-key': '/srv/out/key',
    'known-hosts': '/etc/passwd',
    'ca-file': '/srv/out/ca.pem',
    'client-cert': '/srv/out/client.pem',
    'client-key': '/srv/out/other.key',
    'allowed-signers': '/srv/out/signers',
    enc: '/bin/false',
    puppet: '/opt/none/puppet',
    'report-url': 'http://user:hunter2@autoserver/status/503',
    brnach: 'master',
  });
  await machine.sh('chmod 644 /etc/papply/config.yaml');
  await machine.write('/etc/cron.d/papply', CRON_JOB.replace('/usr/local', '/gone').trim());
  await machine.sh('mkdir /srv/out/small; mount -t tmpfs -o size=1m,mode=755 tmpfs /srv/out/small');

  const { code, about, cures, problems } = await doctor('--state-dir /srv/out/small/state');
  await machine.sh('umount /srv/out/small');

  expect(code).toBe(1);
  expect(about('config')).toEqual(like(/^failed: .*line \d+: there is no setting "brnach".* Did you mean "branch"/));
  expect(about('puppet')).toEqual(like(/^failed: There is no Puppet executable/));
  expect(about('credentials')).toEqual(
    like(
      /^failed: .*gone answered 404/,
      /^failed: .*has a passphrase/,
      /^failed: \/etc\/passwd is not a known_hosts file/,
      /^warning: ca-file .* expires on/,
      /^failed: \/srv\/out\/other.key does not hold the key of client-cert/,
      /^failed: .*signers: there is no such file/,
    ),
  );
  expect([...about('remote'), ...about('branch'), ...about('eyaml')]).toEqual(like(/^skip/, /^skip/, /^skip/));
  expect(about('classifier')).toEqual(like(/^failed: .*\/bin\/false exited with code 1/));
  expect(about('reports')).toEqual(like(/^failed: .* answers 503/));
  expect(about('modes')).toEqual(
    like(/^failed: The config file .* accessible to all/, /^failed: The SSH key .*mode 644/),
  );
  expect(about('space')).toEqual(like(/^failed: Only 1 MB is free for \/srv\/out\/small\/state/));
  expect(about('schedule')).toEqual(
    like(/^failed: .*does not end in a newline/, /^failed: .*starts \/gone\/bin\/papply/),
  );
  expect(cures).toContain('chmod go-rwx /srv/out/key');
  expect(JSON.stringify(problems)).not.toContain('hunter2');
});

test('it needs root, or --rootless', async () => {
  await machine.sh('useradd -m bob');
  const refused = await machine.try('runuser -u bob -- papply doctor');
  expect(refused.code).toBe(77);

  const { code, stdout } = await machine.try('runuser -u bob -- papply doctor --rootless');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^failed +config +No control repository is set.\n +Give --repo/m);
  expect(stdout).toMatch(/^1 failure, 1 warning\.$/m);
  // Any start of Puppet makes its own folder.
  expect(await machine.sh('find /home/bob -mindepth 1 -name ".puppet*" -prune -o -type d -print')).toBe('');
});
