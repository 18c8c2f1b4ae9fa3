import { beforeAll, expect, test } from 'vitest';
import { motd, PUPPET_STATE, useSite } from '../support/site.js';
import { FACT, ODD, printSnippet, SHOWS_FACT } from '../support/snippets.js';

const { site, machine } = useSite();

/** What `mco puppet runonce` always sends. */
const RUNONCE = 'run --json --onetime --no-daemonize --color=false --show_diff --verbose';

beforeAll(() => machine.install('mcollective', 'mcollective-client', 'activemq'));

test('mco finds a machine by a class that papply applied', async () => {
  await machine.start(`java -Dactivemq.home=/usr/share/activemq -Dactivemq.base=/srv/broker -jar /usr/share/activemq/bin/activemq.jar \
    start 'broker:(stomp://127.0.0.1:61613)?persistent=false&useJmx=false'`);
  const shared = `libdir = /usr/share/mcollective/plugins
logger_type = console
loglevel = warn
securityprovider = psk
plugin.psk = test
connector = activemq
plugin.activemq.pool.size = 1
plugin.activemq.pool.1.host = 127.0.0.1
plugin.activemq.pool.1.port = 61613
plugin.activemq.pool.1.user = test
plugin.activemq.pool.1.password = test
`;
  await machine.write('/etc/mcollective/client.cfg', shared);
  await machine.write(
    '/etc/mcollective/server.cfg',
    `${shared}identity = node1\nclassesfile = ${PUPPET_STATE}/classes.txt\n`,
  );
  await machine.waitForPort(61_613, 120);
  await machine.start('mcollectived --no-daemonize --config /etc/mcollective/server.cfg');
  const find = async (filter) =>
    (await machine.try(`mco find --config /etc/mcollective/client.cfg --dt 2 ${filter}`)).stdout.trim();
  await expect.poll(() => find(''), { timeout: 120_000 }).toBe('node1');
  expect(await find('--with-class role::web')).toBe('');

  await site.push('master', motd('hello', 'class role::web {} include role::web'));
  await machine.papply('run');
  await expect.poll(() => find('--with-class role::web'), { timeout: 60_000 }).toBe('node1');
});

test('the command lines of "mco puppet runonce" work', async () => {
  await site.push('master', motd('master'));
  await site.push('feature/x', motd('one\\n'));
  const splayed = await machine.papply(
    `${RUNONCE} --splay --splaylimit 1 --environment feature_x --no-noop --server puppet --masterport 8140`,
  );
  expect(splayed.json).toMatchObject({ exitCode: 0, outcome: 'changed', branch: 'feature/x' });
  expect(splayed.stderr).toContain('Notice: Ignored --server, --masterport');

  await site.push('feature/x', motd('two\\n'));
  const preview = await machine.papply(
    `${RUNONCE} --no-splay --noop --tags file --skip_tags slow --environment feature_x --ignoreschedules --no-use_cached_catalog`,
  );
  expect(preview.json).toMatchObject({
    outcome: 'pending',
    tags: ['file'],
    skipTags: ['slow'],
    startedBy: { trigger: 'mcollective', user: null },
  });
  expect(preview.stderr).toContain('+two');

  await site.stopGit();
  expect((await machine.papply('run -t --use_cached_catalog --environment feature_x')).code).toBe(2);
  expect((await machine.papply('run --help-all')).stdout).not.toMatch(/onetime|masterport/);
});

test("MCollective reads the lines, and its command takes runonce's flags", async () => {
  await site.push('master', SHOWS_FACT);
  await machine.write('/srv/server.cfg', await printSnippet(machine, `mcollective ${FACT}`));
  await machine.write(
    '/srv/runonce.rb',
    `require 'mcollective'
config = MCollective::Config.instance
config.loadconfig('/srv/server.cfg')
system("#{config.pluginconf['puppet.command']} --onetime --no-daemonize --color=false --show_diff --verbose --no-splay", exception: true, out: :err)
puts config.classesfile, File.exist?(config.classesfile)
`,
  );

  expect(await machine.sh('ruby /srv/runonce.rb')).toBe(`${PUPPET_STATE}/classes.txt\ntrue`);
  expect(await machine.read('/srv/out/motd')).toBe(ODD);
});
