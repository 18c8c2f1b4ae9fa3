import { readFileSync } from 'node:fs';
import { KEYS, nameOf } from '../../src/settings/schema.js';

export const STORE = '/srv/out/check-ins';
export const CHECK_IN = `${STORE}/node1.example.test.json`;
/** Settings under which a machine checks in, and is unhealthy while its motd says "bad". */
export const WATCHED = { 'health-check': ['grep -v bad /srv/out/motd'], 'health-wait': 0, 'check-in': STORE };

const WORK = '/srv/site/work/puppet';
const FACTS = '/srv/out/facts.json';
const PROMOTE = `promote master production --repo /var/lib/gitolite3/repositories/puppet.git --from ${STORE}`;
/** The box's own loopback, at a port where nothing listens. */
const NOBODY = '127.0.0.1:1';

/** A repository with a class, a Hiera key and a refresh, so that no list in an answer is empty. */
const greeting = (text) => ({
  'hiera.yaml': 'version: 5\nhierarchy: [{ name: Common, path: common.yaml }]',
  'data/common.yaml': `motd::text: ${text}`,
  'manifests/site.pp': 'node default { include motd }',
  'modules/motd/manifests/init.pp': `class motd ($text) {
    file { '/srv/out/motd': content => "\${text}\\n" } ~> exec { '/bin/true': refreshonly => true }
    file { "/srv/out/\${text}": content => '' }
  }`,
});

/** Run in this order on a configured machine, these print every JSON document that papply has. A release keeps their words. */
const ON_A_GOOD_COMMIT = [
  'config',
  'config --check /etc/papply/config.yaml',
  'fetch',
  'plan --diff',
  'run',
  'run --background',
  'show --wait',
  `${PROMOTE} --soak 1d`,
  `${PROMOTE} --soak 0`,
  'run --branch gone',
  // By hand that is only a trial, and the status below is to be critical.
  'run --branch gone --scheduled',
  'fetch --branch gone',
  'pin master',
  'disable',
  'status --check',
  'history',
  'enable',
  'unpin',
  'doctor',
  'snippet cron',
  'bootstrap --no-run --no-install --schedule none',
  `fleet status ${NOBODY}`,
  `fleet show ${NOBODY}`,
  'facts',
  'lookup motd::text --explain',
  'lookup missing',
  'why /srv/out/motd',
  'why /srv/out/missing',
];

const AFTER_A_BAD_PUSH = [
  `diff HEAD~ HEAD --dir ${WORK} --facts ${FACTS} --detailed-exitcodes`,
  'run --no-auto-rollback',
  `${PROMOTE} --dry-run`,
  'rollback --reason Unhealthy',
  'pin --current --until 2099-01-01',
  'status',
  'history --events',
  'history --resource /srv/out/motd --changed --since 1d',
  `fleet status --from ${STORE}`,
  `fleet status --from ${STORE} --check`,
  `fleet history --from ${STORE} --events`,
];

/** With one host in reach, that starts on the good commit. */
const HOST = 'web1';
const FLEET_ON_A_GOOD_COMMIT = [
  'plan --diff',
  'run',
  'facts --out /srv/out/nodes',
  'disable',
  'pin --current',
  'status',
  'enable',
  'unpin',
  'show',
].map((command) => `fleet ${command} ${HOST}`);
const FLEET_AFTER_A_BAD_PUSH = [
  'run --branch master',
  `rollback $(git -C ${WORK} rev-parse HEAD)`,
  'history --events',
].map((command) => `fleet ${command} ${HOST}`);

/** The names under these are the machine's, not papply's. */
const NOT_OURS = /\.(facts|extensions)$/;

function fieldsOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (value === null || typeof value !== 'object' || NOT_OURS.test(path)) return [];
  return Object.entries(value).flatMap(([name, inner]) => [`${path}.${name}`, ...fieldsOf(inner, `${path}.${name}`)]);
}

function flagLines(id, { name, type, char, allowNo, options = [] }) {
  const spellings = [`--${name}`, char && `-${char}`, allowNo && `--no-${name}`].filter(Boolean);
  return [
    ...spellings.map((spelling) => `flag ${id} ${spelling}${type === 'option' ? ' VALUE' : ''}`),
    ...options.map((choice) => `choice ${id} --${name} ${choice}`),
  ];
}

async function answerLines(machine, commands) {
  const lines = [];
  for (const command of commands) {
    const env = { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' };
    const { code, json, stdout } = await machine.papply(`${command} --json`, { env });
    if (command === 'facts') await machine.write(FACTS, stdout);
    // What doctor finds depends on the machine.
    if (command !== 'doctor') lines.push(`exit ${command}: ${code}`);
    lines.push(...fieldsOf(json, `json ${command}: `));
  }
  return lines;
}

/** All that a script can depend on, one line for each command, flag, setting, exit code and JSON field. */
export async function describeInterface({ site, machine, hosts }) {
  const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
  const lines = [
    ...KEYS.map((key) => `setting ${nameOf(key)}`),
    ...Object.values(commands).flatMap(({ id, flags }) => Object.values(flags).flatMap((flag) => flagLines(id, flag))),
  ];
  await machine.sh(`mkdir ${STORE}`);
  await site.configure(WATCHED);
  await hosts.up(HOST);
  await site.push('production', greeting('old'));
  await site.push('master', greeting('hello'));
  lines.push(...(await answerLines(machine, [...ON_A_GOOD_COMMIT, ...FLEET_ON_A_GOOD_COMMIT])));
  await site.push('master', greeting('bad'));
  lines.push(...(await answerLines(machine, [...AFTER_A_BAD_PUSH, ...FLEET_AFTER_A_BAD_PUSH])));
  lines.push(...fieldsOf(JSON.parse(await machine.read(CHECK_IN)), 'check-in: '));
  return [...new Set(lines)].sort();
}
