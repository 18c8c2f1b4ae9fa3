import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();
const CONF = '/etc/puppet/puppet.conf';
const CERTIFICATE = '/srv/out/ssl/certs/node1.example.test.pem';

test('the extensions of its certificate, or else of its request, and what its server set reach the manifest', async () => {
  await site.push(
    'master',
    motd(
      "${trusted['extensions']} ${trusted['certname']} ${$::serverversion == $facts['puppetversion']} " +
        "${server_facts['servername']} ${::servername} [${server_facts['serverip']}] ${server_facts['environment']}",
      "$serverversion = 'A site may have its own'",
    ),
  );
  await machine.write(
    CONF,
    '[agent]\nssldir = /srv/out/ssl\nserver = old.example.test\ncsr_attributes = /srv/out/csr.yaml\n',
  );
  await machine.write(
    '/etc/puppet/custom_trusted_oid_mapping.yaml',
    "oid_mapping: { '1.3.6.1.4.1.34380.1.2.1': { shortname: town, longname: Town } }",
  );
  await machine.write(
    '/srv/out/csr.yaml',
    'custom_attributes: { 1.2.840.113549.1.9.7: secret }\nextension_requests: { 1.3.6.1.4.1.34380.1.1.13: db, town: Tromsø, 1.2.3.4: other }',
  );
  await machine.sh(`mkdir -p /srv/out/ssl/certs; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=node1.example.test \
    -addext 1.3.6.1.4.1.34380.1.1.13=ASN1:UTF8String:web -addext 1.3.6.1.4.1.34380.1.2.1=ASN1:FORMAT:UTF8,UTF8String:Bodø \
    -keyout /dev/null -out ${CERTIFICATE}`);

  const certified = await machine.papply('run');
  expect(await machine.read('/srv/out/motd'), certified.output).toBe(
    '{pp_role => web, town => Bodø} node1.example.test true old.example.test old.example.test [] master',
  );
  expect(certified.output).toContain("Warning: $server_facts['serverip'] is undef");

  await machine.write(CERTIFICATE, 'damaged');
  const requested = await machine.papply('run --stock --fact serverip=192.0.2.1 --fact servername=new');
  expect(await machine.read('/srv/out/motd'), requested.output).toBe(
    '{pp_role => db, town => Tromsø} node1.example.test true new new [192.0.2.1] master',
  );
  expect(requested.output.match(/^Warning: .*/gm)).toEqual([expect.stringContaining(`nothing from ${CERTIFICATE}`)]);
});

test('its settings shape the run, its logdest hides no error, and a type that it lacks names the package', async () => {
  await machine.write(
    CONF,
    `[main]
    logdest = $vardir/former.log
    [agent]
    show_diff = True
    diff_args = -U0
    priority = 17
    evaltrace = true
    http_proxy_password = hunter2`.replace(/^ +/gm, ''),
  );
  await machine.write('/srv/out/motd', 'same\nold\n');
  await site.push('master', motd('same\\nnew\\n', 'exec { \'/bin/sh -c "nice >/srv/out/nice"\': }'));
  const { code, output } = await machine.papply('run --verbose -- --no-evaltrace');
  expect(code, output).toBe(0);
  expect(output).toContain('@@ -2 +2 @@\n-old\n+new');
  expect(output).not.toContain('Starting to evaluate');
  expect(await machine.read('/srv/out/nice')).toBe('17\n');
  expect(await machine.read('/var/cache/puppet/former.log')).toContain('Applied catalog');

  await site.push('master', motd('new', "mailalias { 'root': recipient => 'ops' }"));
  const failed = await machine.papply('plan --debug --json');
  expect(failed.json.error).toMatchObject({
    message: expect.stringContaining("Unknown resource type: 'mailalias'"),
    hint: expect.stringContaining('puppet-module-puppetlabs-mailalias-core'),
  });
  expect(failed.output).not.toContain('hunter2');
});

test('its environment is not dropped in silence, a mount can be defined here, and a failed check is counted', async () => {
  await machine.write(CONF, '[agent]\nenvironment = canary\n');
  await machine.write('/etc/puppet/fileserver.conf', '[kept]\npath /srv/out/kept\n');
  await machine.write('/srv/out/kept/motd', 'from the mount');
  const copy = (mount) => `file { '/srv/out/${mount}.copy': source => 'puppet:///${mount}/motd' }\n`;
  await site.push('master', { 'manifests/site.pp': copy('kept') + copy('gone') });
  const { json, stderr } = await machine.papply('run --json');
  expect(stderr).toContain(`${CONF} names the environment canary, but papply uses master.`);
  expect(stderr).toMatch(/"environment: canary".*"branch: master" keeps today's code.*With no "branch"/s);
  expect(await machine.read('/srv/out/kept.copy')).toBe('from the mount');
  expect(json).toMatchObject({ resources: { failed: 1 }, error: { hint: expect.stringContaining('fileserver.conf') } });

  await site.push('canary', motd('canary'));
  await site.configure({ environment: 'canary', 'health-check': 'false', 'health-wait': 0 });
  expect((await machine.papply('run')).stderr).not.toContain('names the environment');
  expect(parse(await machine.read(SUMMARY))).toMatchObject({ resources: { failed: 1 }, events: { failure: 1 } });
});

test("a classifier that belongs to the server's user runs as that user, and one of anybody else's is refused", async () => {
  await site.push('master', motd('master'));
  await site.push('canary', motd('canary'));
  await machine.write(CONF, '[main]\ncertname = web1\nnode_terminus = exec\nexternal_nodes = /etc/puppet/node.rb\n');
  const script = '#!/usr/bin/env ruby\nwarn "Serving cached ENC as #{`id -un`}"\nputs \'environment: canary\'';
  await machine.write('/etc/puppet/node.rb', script, '550');
  await machine.sh('id puppet || useradd --system --user-group puppet; chown puppet: /etc/puppet/node.rb');
  const { json, stderr } = await machine.papply('fetch --json');
  expect(json.branch).toBe('canary');
  expect(stderr).toContain('answered, but also said: Serving cached ENC as puppet');

  await machine.sh('chown nobody /etc/puppet/node.rb');
  expect((await machine.papply('fetch')).stderr).toContain('node.rb belongs to another user');
});
