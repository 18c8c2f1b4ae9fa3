import { beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { bootCron } from '../support/cron.js';
import { quote, until } from '../support/machine.js';
import { useSite } from '../support/site.js';
import { FACT, ODD, printSnippet, SHOWS_FACT, serveTarball, TARBALL } from '../support/snippets.js';

const { site, machine } = useSite();
let from: string;

const snippet = (args) => printSnippet(machine, args);

beforeAll(async () => {
  await machine.install('systemd', 'cron', 'cloud-init');
  from = await serveTarball(machine);
});

beforeEach(() =>
  machine.sh(`rm -rf /etc/cron.d/papply /etc/systemd/system/{,*/}papply* /opt/papply
    ln -sfn /opt/checkout/bin/run.js /usr/local/bin/papply`),
);

/** Boots cloud-init from a NoCloud seed, and returns how its last stage ended. */
async function cloudInit(userData) {
  await machine.write(
    '/etc/cloud/cloud.cfg.d/99-box.cfg',
    `datasource_list: [NoCloud]
datasource: { NoCloud: { fs_label: null } }
network: { config: disabled }
cloud_init_modules: [write-files]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts-user]
`,
  );
  await machine.sh('rm -rf /var/lib/cloud /run/cloud-init /etc/papply /usr/local/bin/papply');
  await machine.write('/var/lib/cloud/seed/nocloud/user-data', userData);
  await machine.write('/var/lib/cloud/seed/nocloud/meta-data', 'instance-id: node1\n');
  await machine.sh(`cloud-init schema --config-file /var/lib/cloud/seed/nocloud/user-data
    cloud-init init --local; cloud-init init; cloud-init modules --mode=config`);
  const { code } = await machine.try('cloud-init modules --mode=final');
  return { code, log: await machine.read('/var/log/cloud-init-output.log') };
}

test('cloud-init takes a machine from its user data to managed, and fails on a tarball that is not the one meant', async () => {
  await site.push('master', SHOWS_FACT);
  const good = await snippet(`cloud-init --from ${from} ${FACT}`);
  const tampered = await snippet(`cloud-init --from ${TARBALL}#sha256=${'0'.repeat(64)}`);

  const refused = await cloudInit(`${tampered}  - echo a line that the site added\n`);
  expect(refused.code).not.toBe(0);
  expect(refused.log).toContain(`${TARBALL} does not match its digest`);
  expect(await machine.sh('ls /opt')).not.toContain('papply');

  const { code, log } = await cloudInit(good);
  expect(code, log).toBe(0);
  expect(await machine.read('/srv/out/motd')).toBe(ODD);
  expect(await machine.sh('ls -d /opt/papply*; readlink /usr/local/bin/papply')).toBe(
    '/opt/papply\n/opt/papply/bin/papply',
  );
  expect(await machine.read('/etc/systemd/system/papply.service')).toContain('ExecStart=/usr/local/bin/papply run');
  expect(await machine.sh('systemctl is-enabled papply.timer')).toBe('enabled');
});

test('kickstart prepares a system with neither Node nor Puppet, and its first boot applies', async () => {
  const root = '/srv/target';
  // Debian keeps this type and this fact in packages of their own.
  const complete = "host { 'added': ip => $facts['mountpoints'] ? { Hash => '192.0.2.7' } }";
  await site.push('master', { 'manifests/site.pp': `${SHOWS_FACT['manifests/site.pp']} ${complete}` });
  const kickstart = await snippet(`kickstart --from ${from} ${FACT}`);
  const [, body] = /^%post --erroronfail.*\n((?:[^%].*\n)+)%end\n$/.exec(kickstart);
  await machine.sh(`ln -s /opt/checkout/.cache/mirror /srv/site/www/debian
    mmdebstrap --quiet --mode=root --variant=apt --include=wget --dpkgopt=force-unsafe-io --skip=cleanup/apt/lists \
      '' ${root} 'deb [trusted=yes] http://autoserver/debian ./'
    mkdir -p ${root}/srv/out ${root}/run/systemd/system # Anaconda mounts its own /run there
    cp -r --parents /etc/hosts /etc/facter /etc/puppetlabs/facter /usr/sbin/policy-rc.d ${root}
    sed -i 's/, "file system"//' ${root}/etc/facter/facter.conf ${root}/etc/puppetlabs/facter/facter.conf
    mount -t tmpfs tmpfs ${root}/mnt # Facter lists no mountpoints where there is only /proc
    for dir in /dev /proc; do mount --rbind $dir ${root}$dir; done`);
  await machine.write(`${root}/tmp/ks-script`, body);
  expect(await machine.sh(`chroot ${root} bash -c 'type -p node puppet git ssh curl cron || true'`)).toBe('');

  const hold = 'touch /tmp/held; while test -e /tmp/held; do sleep 0.2; done';
  const otherJob = await machine.start(
    `chroot ${root} apt-get install -y --reinstall wget -o ${quote(`DPkg::Pre-Invoke::=${hold}`)}`,
  );
  await until(() => machine.exists(`${root}/tmp/held`));
  const installer = `hostname localhost; exec env -i PATH=/usr/sbin:/usr/bin chroot ${root} /bin/sh /tmp/ks-script`;
  const post = await machine.start(`unshare --uts sh -c ${quote(installer)}`);
  await until(async () => /Trying again|Error/.test(await post.output()));
  await machine.sh(`rm ${root}/tmp/held`);
  const { code, output } = await post.ended();

  expect(code, output).toBe(0);
  expect((await otherJob.ended()).code).toBe(0);
  expect(output).toMatch(
    /Could not get lock.*Installed git, openssh-client, puppet.*still called localhost.*Fetched master.*Installed cron/s,
  );
  expect(output).toContain('The first scheduled run is at the next boot.');
  await machine.sh(`rmdir ${root}/run/systemd/system`);
  expect(parse(await machine.read(`${root}/etc/papply/config.yaml`)).fact).toEqual({ odd: ODD });
  expect(await machine.exists(`${root}/srv/out/motd`)).toBe(false);

  await bootCron(machine, root);
  expect(await machine.read(`${root}/srv/out/motd`)).toBe(ODD);
  expect(await machine.read(`${root}/etc/hosts`)).toContain('192.0.2.7');
});
