import { expect, test } from 'vitest';
import { useSite } from '../support/site.js';

const { site, machine } = useSite();
const run = async (args = '') => (await machine.papply(`run --json ${args}`)).json;
const ROLES = {
  'manifests/site.pp': '',
  'modules/role/manifests/init.pp': `class role ($size = 'none') {
    file { '/srv/out/motd': content => "\${trusted['certname']} \${environment} \${facts['papply']['environment']} \${size} \${::site}" }
  }`,
};
const SCRIPT = '#!/bin/sh\necho "$1" >> /srv/out/asked\ncat "/srv/out/$1.yaml"\n';
const answer = (certname, text) => machine.write(`/srv/out/${certname}.yaml`, text);

test('it is asked once a run, for the certname of that run, and all of its answer reaches Puppet', async () => {
  await site.push('master', ROLES);
  await site.push('feature/x', ROLES);
  await machine.write('/srv/enc', SCRIPT, '755');
  await site.configure({ enc: '/srv/enc', branch: 'master' });
  await answer(
    'node1.example.test',
    '\ufeff---\r\nclasses:\r\n  role: { size: 010 }\r\nparameters: { site: yes }\r\nenvironment: feature_x',
  );
  await answer('other', '{\n\t"classes": ["role"],\n\t"parameters": { "site": ["\\ud83d\\ude00", 8.0] }\n}');

  expect(await run()).toMatchObject({ branch: 'feature/x', branchFrom: 'enc', environment: 'feature_x' });
  expect(await machine.read('/srv/out/motd')).toBe('node1.example.test feature_x feature_x 8 true');
  expect((await run('--if-changed')).outcome).toBe('skipped');

  const overruled = await machine.papply('run --branch master');
  expect(overruled.stderr).toContain(
    'The classifier chose the environment feature_x, but a flag overrides it with master',
  );
  expect(await machine.read('/srv/out/motd')).toBe('node1.example.test master master 8 true');

  expect(await run('-- --certname other')).toMatchObject({ branch: 'master', branchFrom: 'config' });
  expect(await machine.read('/srv/out/motd')).toBe('other master master none [😀, 8.0]');
  await answer('other', ':classes: [role]\n:parameters: { site: moved }\n');
  expect((await run('--if-changed --certname other')).outcome).toBe('changed');
  expect(await machine.read('/srv/out/asked')).toBe(`${'node1.example.test\n'.repeat(3)}other\nother\n`);
});

test('one inside the repository comes from the configured branch, and from the last release when git is down', async () => {
  await site.push('master', { ...ROLES, 'bin/enc': SCRIPT });
  await site.push('canary', ROLES);
  await site.configure({ enc: 'bin/enc', branch: 'master', certname: 'web1' });
  await answer('web1', 'classes: [role]\nparameters: { site: one }\nenvironment: canary');
  expect(await run()).toMatchObject({ exitCode: 0, branch: 'canary' });

  await site.stopGit();
  await answer('web1', 'classes: [role]\nparameters: { site: two }\nenvironment: canary');
  expect(await run()).toMatchObject({ exitCode: 1, fallback: true, branch: 'canary', error: { stage: 'fetch' } });
  expect(await machine.read('/srv/out/motd')).toBe('web1 canary canary none two');
});

test("a URL works, and so does puppet.conf's node_terminus", async () => {
  await site.push('master', ROLES);
  await site.push('canary', ROLES);
  await machine.write('/srv/site/www/nodes/web1', 'environment: canary');
  const url = "--certname web1 --enc 'http://autoserver/nodes/{certname}'";
  expect((await machine.papply(`fetch --json ${url}`)).json.branch).toBe('canary');
  expect((await machine.papply(`fetch ${url} --no-allow-http`)).code).toBe(64);

  await machine.write('/etc/puppet/enc', SCRIPT, '755');
  await machine.write(
    '/etc/puppet/puppet.conf',
    '[main]\nnode_terminus = exec\nexternal_nodes = $confdir/enc\n[agent]\ncertname = web2\n',
  );
  await answer('web2', 'classes: [role]\nparameters: { site: conf }\nenvironment: canary');
  await run();
  expect(await machine.sh('cat /srv/out/asked /srv/out/motd')).toBe('web2\nweb2 canary canary none conf');
});

test('a classifier that fails applies nothing, not even the fallback, and is quoted', async () => {
  await site.push('master', ROLES);
  await site.configure({ enc: '/srv/enc', certname: 'web1' });
  const classifier = (body) => machine.write('/srv/enc', `#!/bin/sh\n${body}`, '755');
  await classifier("echo '{ classes: [role], parameters: { site: a } }'");
  await run();
  await machine.sh('rm /srv/out/motd');
  await classifier('echo no such node >&2; exit 3');
  expect(await run()).toMatchObject({
    exitCode: 1,
    fallback: false,
    error: { stage: 'classify', message: expect.stringMatching(/code 3[\s\S]*no such node/) },
  });
  expect(await machine.exists('/srv/out/motd')).toBe(false);

  for (const [body, message] of [
    ['true', 'empty answer'],
    ['echo Maintenance', 'not a mapping. It said:\nMaintenance'],
    ['yes', 'limit of 1 MB'],
    [`printf 'parameters:\\n  site: Troms\\370'`, 'line 2: this is not UTF-8 text'],
  ]) {
    await classifier(body);
    expect((await machine.papply('fetch --json')).json.error.message).toContain(message);
  }
  expect((await machine.papply('fetch --enc http://autoserver/status/503')).stderr).toMatch(
    /answered 503[\s\S]*the server says no/,
  );
  const page = await machine.papply("fetch --json --enc 'http://autoserver/status/404?body=%3Chtml%3E'");
  expect(page.json.error.message).toMatch(/answered 404 Not Found\.$/);
});

test('a pin is a way out of a push that breaks the classifier or its branch', async () => {
  const enc =
    "#!/bin/sh\nmkdir -p __pycache__; date +%N > __pycache__/x; echo '{ classes: [role], parameters: { site: a } }'";
  await site.configure({ enc: 'enc', branch: 'master', certname: 'web1' });
  await site.push('hotfix', ROLES);
  const good = await site.push('master', { ...ROLES, enc });
  expect((await machine.papply('run')).stderr).not.toContain('edited by hand');

  await site.push('master', { ...ROLES, enc, '.gitmodules': '[[[' });
  await machine.papply('pin hotfix');
  expect((await machine.papply('fetch --json')).json.branch).toBe('hotfix');

  await site.push('master', { ...ROLES, enc: '#!/bin/sh\nexit 1' });
  await machine.papply(`pin ${good}`);
  expect((await machine.papply('fetch --json')).json.commit).toBe(good);

  await machine.write('/srv/open-enc', enc, '777');
  expect((await machine.papply('fetch --enc /srv/open-enc')).stderr).toContain('chmod go-w /srv/open-enc');
});
