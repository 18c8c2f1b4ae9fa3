import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FILE, FIND, outcomes, TIMER, useBootstrap } from '../support/bootstrap.js';
import { bootCron } from '../support/cron.js';
import { CONFIG, motd, SERVED } from '../support/site.js';

const { site, machine, scheduleFiles, verify } = useBootstrap();

const SITE = `--repo gitlab:puppet.git --allow-http --ssh-config ${SERVED}/puppet_ssh.config --ssh-key ${SERVED}/puppet_readonly_id_rsa`;

const stamps = () => machine.sh(`stat -c '%n %i %z' ${FILE} $(${FIND})`);

test('one line leaves a machine configured, settled and scheduled, and the same line again changes nothing', async () => {
  await machine.write(FILE, '# Ask ops first.\ntimeout: 20m # slow disks\nfact:\n  rack: r1\n');
  await site.push('master', motd('master'));
  // As when a package brings a fact: the second run has more to do, and only then is the machine healthy.
  await site.push(
    '1.10',
    motd(
      "${facts['rack']} ${facts['role']}",
      "if find_file('/srv/out/motd') { file { '/srv/out/second': content => '2' } }",
    ),
  );
  const health = "--health-check 'test -e /srv/out/second' --health-wait 0";
  const line = `bootstrap ${SITE} --branch 1.10 --fact role=web --interval 45m --if-changed --verbose --json ${health}`;

  // As a killed bootstrap leaves them.
  await machine.sh(`touch ${FILE}.4000000.tmp ${TIMER[1]}.4000000.tmp`);

  const first = await machine.papply(line);

  expect(first.code).toBe(0);
  expect(outcomes(first.json)).toEqual(['failed', 'changed', 'unchanged']);
  expect(first.json).toMatchObject({
    installed: [],
    error: null,
    config: { file: FILE, changed: true },
    schedule: { kind: 'systemd', changed: true },
  });
  expect(await machine.read('/srv/out/motd')).toBe('r1 web');
  const config = await machine.read(FILE);
  expect(config).toContain('# Ask ops first.\ntimeout: 20m # slow disks\n');
  expect(parse(config)).toEqual({
    ...CONFIG,
    timeout: '20m',
    branch: '1.10',
    fact: { rack: 'r1', role: 'web' },
    interval: '45m',
    'if-changed': true,
    'health-check': ['test -e /srv/out/second'],
    'health-wait': '0s',
  });
  expect(await machine.sh(`stat -c '%U %a' ${FILE}*`)).toBe('root 600');
  expect(await scheduleFiles()).toEqual(TIMER);
  expect(await verify('papply.service', 'papply.timer')).toBe('');
  expect(await machine.read(TIMER[1])).toMatch(/^OnBootSec=.*\nOnUnitActiveSec=45m\nRandomizedDelaySec=4m30s$/m);

  const before = await stamps();
  const again = await machine.papply(line);
  expect(again.json).toMatchObject({ exitCode: 0, config: { changed: false }, schedule: { changed: false } });
  expect(outcomes(again.json)).toEqual(['unchanged']);
  expect(await stamps()).toBe(before);

  const service = await machine.read(TIMER[0]);
  await machine.papply('disable');
  const refused = await machine.try(`env -i ${/^ExecStart=(.*)/m.exec(service)[1]}`);
  expect(refused.output).toContain('Runs are disabled');
  expect(/^SuccessExitStatus=(.*)/m.exec(service)[1].split(' ')).toContain(String(refused.code));
  expect(service).toMatch(/^KillMode=process$/m);
});

test('after a failed first run the schedule is there, and cron heals the machine once a fix is pushed', async () => {
  await site.push('master', motd('broken', 'include no_such_class'));

  const { code, json } = await machine.without('/lib/systemd/systemd', () =>
    machine.papply(`bootstrap ${SITE} --config '/etc/papply/odd 100%.yaml' --json`),
  );

  expect(code).toBe(1);
  expect(json).toMatchObject({ error: { stage: 'compile' }, schedule: { kind: 'cron' } });
  expect(outcomes(json)).toEqual(['failed']);
  expect(json.runs[0].startedBy).toEqual({ trigger: 'bootstrap', user: 'root' });
  expect(await machine.read('/etc/cron.d/papply')).toMatch(/^\*\/30 \* \* \* \* root .* --splay/m);

  await site.push('master', motd('mended'));
  await machine.sh(`rm ${FILE}`);
  await bootCron(machine);
  expect(await machine.read('/srv/out/motd')).toBe('mended');
});

test('what cannot work is refused before anything changes', async () => {
  const refusal = async (flags) => {
    const { code, stderr } = await machine.papply(`bootstrap ${flags}`);
    return `${code} ${stderr}`;
  };
  await machine.sh(`rm ${FILE}`);

  expect(await refusal('')).toMatch(/^64 .*No control repository/);
  expect(await refusal(`${SITE} --schedule cron --interval 45m`)).toMatch(/^64 .*every 45m.*--interval 30m or 1h/s);
  expect(await machine.without('/lib/systemd/systemd', () => refusal(`${SITE} --schedule daemon`))).toMatch(
    /^64 .*needs systemd/,
  );
  expect(await machine.without('/usr/bin/git /usr/bin/puppet', () => refusal(`${SITE} --no-install`))).toMatch(
    /^1 .*lacks git, Puppet, and --no-install/,
  );
  expect((await machine.try(`setpriv --reuid nobody papply bootstrap ${SITE}`)).code).toBe(77);
  expect(await machine.exists(FILE)).toBe(false);

  await machine.write(FILE, 'brnach: canary\n');
  expect(await refusal(SITE)).toMatch(/^64 .*line 1: there is no setting "brnach"/);
  expect(await machine.read(FILE)).toBe('brnach: canary\n');
  expect(await scheduleFiles()).toEqual([]);
});

test('a proxy that bootstrap needed is there for a run with no environment, and for what Puppet starts', async () => {
  await site.push('master', motd('x', `exec { '/bin/sh -c "echo $http_proxy $no_proxy >/srv/out/proxy"': }`));
  // The site's web server also answers as a proxy, and only it knows this name.
  const repo =
    '--repo http://beyond.invalid/git/puppet.git --ssh-key http://beyond.invalid/d-i/bin/puppet_readonly_id_rsa';
  const env = { http_proxy: 'autoserver:80', NO_PROXY: 'a.test, b.test' };
  const { code, stderr } = await machine.papply(`bootstrap ${repo} --no-run --schedule none --max-wait 1s`, { env });
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('Scheduled runs will use the proxy http://autoserver:80');

  await machine.sh('env -i PATH=/usr/bin:/bin /usr/local/bin/papply run');
  expect(await machine.read('/srv/out/proxy')).toBe('http://autoserver:80 a.test,b.test\n');
});

test("bootstrap delivers a role's eyaml key before the first compile, and that key opens no other role's secret", async () => {
  const encrypt = (role) =>
    machine.sh(`mkdir -p /srv/site/www/${role}; cd /srv/site/www/${role}
      eyaml createkeys </dev/null &>/dev/null; eyaml encrypt -q -o string -s ${role}-password`);
  const [web, db] = await Promise.all([encrypt('web'), encrypt('db')]);
  const [, hiera] = /```yaml\n(version: 5.*?)```/s.exec(readFileSync('docs/reference/eyaml.md', 'utf8'));
  await site.push('master', {
    ...motd("${lookup('password')}"),
    'hiera.yaml': hiera,
    'data/roles/web.eyaml': `password: ${web}`,
    'data/roles/db.eyaml': `password: ${db}`,
  });
  await site.startHttps();
  const keys = ['private', 'public']
    .map((half) => `--eyaml-key https://autoserver/web/keys/${half}_key.pkcs7.pem`)
    .join(' ');
  const line = `bootstrap --ca-file /srv/site/ca.pem --fact role=web --schedule none --max-runs 1 --json ${keys}`;

  expect((await machine.papply(line)).json).toMatchObject({ exitCode: 0, eyamlKeys: { length: 2 } });
  expect(await machine.read('/srv/out/motd')).toBe('web-password');
  expect(await machine.sh('stat -c %a /etc/puppet/eyaml /etc/puppet/eyaml/*')).toBe('700\n600\n600');
  expect(await machine.read(FILE)).not.toContain('pkcs7');
  expect((await machine.papply('run --fact role=db --no-fallback --json')).json.error.hint).toContain('eyaml keys');

  const odd = await machine.papply(
    'bootstrap --no-run --schedule none --eyaml-key /srv/site/www/db/keys/private_key.pkcs7.pem',
  );
  expect(odd).toMatchObject({ code: 1, stderr: expect.stringContaining('would not be a pair') });
  expect(await machine.sh('ls /etc/puppet/eyaml | wc -l')).toBe('2');

  await machine.sh('rm -r /srv/site/www/web');
  expect(await machine.papply(`${line} --no-run`)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Keeping /etc/puppet/eyaml/'),
  });
  expect((await machine.papply('bootstrap --no-run --eyaml-key /etc/hostname')).stderr).toContain(
    'neither a private key',
  );
});
