// The commands whose answers make up papply's interface. A release keeps their words, so add to these lists only.
import { WORK } from './secrets.js';

export const STORE = '/srv/out/check-ins';
export const CHECK_IN = `${STORE}/node1.example.test.json`;
/** Settings under which a machine checks in, and is unhealthy while its motd says "bad". */
export const WATCHED = { 'health-check': ['grep -v bad /srv/out/motd'], 'health-wait': 0, 'check-in': STORE };

export const FACTS = '/srv/out/facts.json';
const PROMOTE = `promote master production --repo /var/lib/gitolite3/repositories/puppet.git --from ${STORE}`;
/** The box's own loopback, at a port where nothing listens. */
const NOBODY = '127.0.0.1:1';

/** A repository with a class, a Hiera key and a refresh, so that no list in an answer is empty. */
export const greeting = (text) => ({
  'hiera.yaml': 'version: 5\nhierarchy: [{ name: Common, path: common.yaml }]',
  'data/common.yaml': `motd::text: ${text}`,
  'manifests/site.pp': 'node default { include motd }',
  'modules/motd/manifests/init.pp': `class motd ($text) {
    file { '/srv/out/motd': content => "\${text}\\n" } ~> exec { '/bin/true': refreshonly => true }
    file { "/srv/out/\${text}": content => '' }
  }`,
});

/** Run in this order on a configured machine, these print every JSON document that papply has. */
export const ON_A_GOOD_COMMIT = [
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

export const AFTER_A_BAD_PUSH = [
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
export const HOST = 'web1';
export const FLEET_ON_A_GOOD_COMMIT = [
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
export const FLEET_AFTER_A_BAD_PUSH = [
  'run --branch master',
  `rollback $(git -C ${WORK} rev-parse HEAD)`,
  'history --events',
].map((command) => `fleet ${command} ${HOST}`);

export const PROMOTION = '/srv/out/promotion.json';
const FROM = `--from ${STORE}`;
const NOTIFY = '--notify http://localhost/reports';
const NEW_KEY = (name) => `$(papply nodes key --json --key-file /srv/out/${name}.key | grep -oP '"key": "\\K[^"]+')`;
export const EYAML_KEYS = '/srv/out/keys';

/** Code that exports `titles`, collects them, and queries. */
export const exporting = (...titles) => ({
  ...greeting('hello'),
  'manifests/site.pp': `include motd
    @@notify { ${JSON.stringify(titles)}: }
    Notify <<| |>>
    notice(puppetdb_query('nodes[certname] {}'))`,
});

/** These run in the checkout, with a secret on their standard input. */
export const STARTING_A_LIST = [
  'lift $(git rev-parse HEAD~)',
  `fleet lift $(git rev-parse HEAD~) ${HOST}`,
  'unpin',
  'init /srv/out/new-site',
  'init /srv/out/new-site --repo git@git.example.com:puppet.git',
  'snippet gitlab-ci --program /usr/bin/papply --check-in https://ops.example.com/check-ins/',
  'snippet github-actions --program /usr/bin/papply --check-in https://ops.example.com/check-ins/',
  'facts os.family',
  'facts missing',
  'nodes list',
  "nodes init --group all='*'",
  "nodes init --group all='*' --yes",
  'nodes key',
  'run --scheduled',
  'bootstrap --no-run --no-install --schedule none --nodes papply-nodes',
  `nodes list ${FROM}`,
  `fleet status ${FROM} ${NOTIFY}`,
  `nodes accept node1.example.test ${FROM} --yes`,
  `nodes update ${FROM}`,
  'run --scheduled',
  `nodes update ${FROM} ${NOTIFY}`,
  'secret set shop::password --group all',
  'secret get shop::password',
  'secret get missing',
  'secret edit shop::password',
  `secret import ${EYAML_KEYS}/old.eyaml --group all --eyaml-key ${EYAML_KEYS}/private_key.pkcs7.pem`,
  'secret list',
];

/** The secret is pushed, and the exports have changed. */
export const WITH_A_LIST = [
  `diff HEAD~ HEAD ${FROM}`,
  'run --branch master --scheduled',
  `nodes update ${FROM} --dry-run`,
  `promote master production ${FROM} --soak 1d --status-file ${PROMOTION}`,
  `promote master production ${FROM} --soak 0 --dry-run --facts <(sed s/node1/node2/g ${FACTS})`,
  `fleet status ${FROM} --where kernel=Linux --class motd`,
  `fleet status ${FROM} --where kernel=none`,
  `fleet status ${FROM} --repo /srv/out/missing.git`,
  `fleet history ${FROM}`,
  `fleet enable ${FROM} --follows master`,
  'doctor',
  "nodes group db 'db*' --yes",
  'nodes group',
  'nodes policy pinned kernel --yes',
  'nodes policy',
  "nodes pool workers 'worker-*' --group all --key-file /srv/out/workers.key --yes",
  'nodes pool',
  'nodes admin bob $(age-keygen -y /srv/out/workers.key) --yes',
  'nodes admin',
  `nodes accept db1 --key ${NEW_KEY('db1')} --yes`,
  `nodes update ${FROM} --yes`,
  'nodes rename db1 db2 --yes',
  'nodes remove db2 --yes',
  'nodes rekey db --yes',
  `nodes accept node1.example.test --key ${NEW_KEY('reinstalled')} --replace --yes`,
  `nodes list ${FROM}`,
  `fleet status ${FROM} --check`,
];
