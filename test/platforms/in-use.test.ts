import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

// Proves that the other scenarios of a platform in scripts/test-platforms.sh run on what its name says.

const VENDOR = '/opt/puppetlabs/puppet/bin/ruby';

/** What runs the catalog, and the Node that runs papply where that is not this machine's. */
const PUPPETS = {
  puppet8: { puppet: /^puppet 8\..* on \/usr\/bin\/ruby3\.3 3\.3\./, node: 24 },
  openvox9: { puppet: /^openvox 9\..* on \/usr\/bin\/ruby/ },
  'ruby2.7': { puppet: `^puppet 7\\..* on ${VENDOR} 2\\.7\\.` },
  'ruby3.2': { puppet: `^puppet 8\\..* on ${VENDOR} 3\\.2\\.`, node: 22 },
  'ruby4.0': { puppet: `^openvox 9\\..* on ${VENDOR} 4\\.0\\.`, node: 26 },
};

/** Commands that ask for a program by its usual name, and what each must print. */
const PROGRAMS = {
  uutils: [['cat', 'date', 'mkfifo', 'rm', 'sha256sum'].map((name) => `${name} --version`), /uutils coreutils/],
  'sudo-rs': [['sudo --version'], /^sudo-rs /],
  cronie: [['$(command -v cron crond) -V'], /^cronie /],
  'cloud-init': [['cloud-init --version'], /cloud-init (2[6-9]|[3-9]\d)\./],
  dnf5: [['dnf --version'], /^dnf5 /],
};

const platform = process.env.PLATFORM;
if (!(platform in PUPPETS || platform in PROGRAMS)) throw new Error('Run this with: npm run test:platforms -- NAME');

const { site, machine } = useSite();

/** Loads the bundle of `papply run` as bin/run.js does, and prints whether V8 refused its bytecode. */
const LOAD = `const vm = require('node:vm');
  vm.Script = class extends vm.Script { runInThisContext() { console.log(this.cachedDataRejected); return () => {}; } };
  require('/opt/checkout/dist/cached-bundle.cjs').requireCached('/opt/checkout/dist/quick-run.cjs');`;

if (platform in PUPPETS) {
  test(`${platform}: papply runs on its Node and starts its Puppet, each with bytecode that fits`, async () => {
    const { puppet, node = Number.parseInt(process.versions.node, 10) } = PUPPETS[platform];
    const name = 'Puppet.respond_to?(:implementation) ? Puppet.implementation : %q(puppet)';
    const template = `<%= ${name} %> <%= Puppet.version %> on <%= RbConfig.ruby %> <%= RUBY_VERSION %>`;
    await site.push('master', motd(`\${inline_template('${template}')}`));
    const warm = await machine.sh(`ls ${STATE}/cache/bytecode`);

    await machine.sh('papply run');

    expect(await machine.read('/srv/out/motd')).toMatch(new RegExp(puppet));
    expect(await machine.sh(`ls ${STATE}/cache/bytecode`)).toBe(warm);
    expect(await machine.sh('papply --version')).toContain(`node-v${node}.`);
    expect(await machine.sh('node', { input: LOAD })).toBe('false');
  });
} else {
  test(`${platform} is the program in use`, async () => {
    const [commands, answer] = PROGRAMS[platform];
    for (const command of commands) expect(await machine.sh(`${command} 2>&1`), command).toMatch(answer);
  });
}
