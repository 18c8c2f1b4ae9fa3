// docs/tutorial.md, word for word: a workstation that is also the git server and the chat, an ops host, and two machines.
import { readFileSync } from 'node:fs';
import { expect, onTestFailed, test } from 'vitest';
import { useLiveNetwork } from '../support/live.js';
import { quote, until } from '../support/machine.js';

const [OPS, WEB1, WEB2] = ['ops', 'web1', 'web2'].map((name) => `${name}.example.com`);
const [desk, ...fleet] = useLiveNetwork(
  ['desk.example.com', 'git.example.com', 'chat.example.com'],
  [OPS],
  [WEB1],
  [WEB2],
);
const [ops, web1, web2] = fleet;

const WEBHOOK = 'https://chat.example.com:8443/hooks/x7Kq2mWv9ZtB4nRd';
const PATIENCE = 240;

const blocks = [...readFileSync('docs/tutorial.md', 'utf8').matchAll(/^```sh\n(.*?)^```/gms)].map(([, text]) => text);

const asAdmin = (script: string, input = '') =>
  desk.sh(
    `cd /home/ann; setpriv --reuid=ann --regid=ann --clear-groups timeout -k 5 ${PATIENCE} bash -ec ${quote(script)} 2>&1`,
    {
      env: { HOME: '/home/ann' },
      input,
    },
  );

/** Runs the tutorial's next block, which must have `words`, where the last one ended. `typed` answers a question. */
function follow(words: string, typed?: string) {
  const block = blocks.shift();
  expect(block).toContain(words);
  const script = `cd "$(cat ~/.pwd)"\n${block}\npwd >~/.pwd`;
  if (typed === undefined) return asAdmin(script);
  return asAdmin(`SHELL=/bin/bash script -qec ${quote(`set -e; ${script}`)} /dev/null`, `${typed}\n`);
}

const CHAT = `require('https').createServer({ key: fs.readFileSync('/srv/tls/key'), cert: fs.readFileSync('/srv/tls/cert') },
  async (request, response) => {
    let body = '';
    for await (const piece of request) body += piece;
    if (request.url === '${new URL(WEBHOOK).pathname}') fs.appendFileSync('/srv/out/posts', JSON.stringify(JSON.parse(body)) + '\\n');
    response.end('ok');
  }).listen(8443)`;

/** What the tutorial says that you need. */
async function prepare() {
  await desk.sh(`useradd -m -s /bin/bash ann; useradd -m -p '*' git; mkdir /srv/tls; cd /srv/tls; touch /srv/out/posts
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=example.com \
      -addext subjectAltName=DNS:${OPS},DNS:chat.example.com -keyout key -out cert
    systemd-run --unit=chat /usr/lib/papply/libexec/node -e ${quote(CHAT)}`);
  const key = await asAdmin(`pwd >.pwd; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cat .ssh/id_ed25519.pub
    echo 'StrictHostKeyChecking accept-new' >.ssh/config
    git config --global user.name Admin; git config --global user.email admin@example.com`);
  await desk.write('/home/git/.ssh/authorized_keys', `${key}\n`);
  await desk.sh('git init -q --bare /home/git/puppet.git; chown -R git: /home/git');
  const certificate = await desk.read('/srv/tls/cert');
  await ops.write(`/etc/ssl/certs/${OPS}.pem`, certificate);
  await ops.write(`/etc/ssl/private/${OPS}.key`, await desk.read('/srv/tls/key'), '600');
  await Promise.all(
    [desk, ...fleet].map(async (machine) => {
      await machine.write('/root/.ssh/authorized_keys', key);
      await machine.write('/usr/local/share/ca-certificates/example.crt', certificate);
      await machine.sh('update-ca-certificates');
    }),
  );
}

const addKeysToGitServer = () =>
  desk.sh(`cd /home/ann/papply-keys
    { echo "command=\\"git-upload-pack puppet.git\\" $(cat deploy_key.pub)"; cat push_key.pub; } >>/home/git/.ssh/authorized_keys`);

/** The only change to the tutorial's machines: timers fire seconds after a job, and a failing check is not tried for a minute. */
async function hurry() {
  const soon = (seconds: number) => `[Timer]\nOnUnitInactiveSec=${seconds}s\nRandomizedDelaySec=0\n`;
  for (const machine of fleet) {
    await machine.write('/run/systemd/system/papply.timer.d/soon.conf', soon(machine === web1 ? 5 : 8));
    await machine.write('/run/systemd/system/papply-ops-.timer.d/soon.conf', soon(5));
    await machine.sh(`echo 'health-wait: 1s' >>/etc/papply/config.yaml
      systemctl daemon-reload; systemctl start --no-block papply.service`);
  }
}

const tip = (branch: string) => desk.sh(`cat /home/git/puppet.git/refs/heads/${branch}`);
const motd = async (machine) => (await machine.read('/etc/motd.d/puppet'))?.trim();
const posts = async () =>
  (await desk.sh('cat /srv/out/posts'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const told = async (kind: string, commit?: string) =>
  (await posts())
    .flatMap(({ events }) => events)
    .filter((event) => event.kind === kind && (!commit || event.commit === commit));

/** The status of a request to the ops host, with the login in that file of the workstation's. */
const status = (login: string, path: string, flags = '') =>
  asAdmin(`curl -s -o /dev/null -w '%{http_code}' ${login && `-u "$(cat ${login})"`} ${flags} https://${OPS}${path}`);
const [READER, FLEET] = ['.config/papply/reader', 'papply-keys/check-in-login'];
const page = () => asAdmin(`curl -sS -u "$(cat ${READER})" https://${OPS}/`);

/** Waits until each job has run from its beginning to its end, and expects none to have failed. */
async function expectJobsToPass(...jobs: string[]) {
  const since = await ops.sh('date +%s.%6N');
  for (const job of jobs) {
    const log = `journalctl --output=cat --since=@${since} --unit=papply-ops-${job}.service`;
    const ending = /^Starting papply-ops.*?^(Finished|Failed to start) papply-ops/ms;
    expect(await until(async () => ending.exec(await ops.sh(log))?.[0], PATIENCE)).toMatch(/Finished papply-ops$/);
  }
}

async function setUpOpsHost() {
  await follow('papply init');
  await follow('role: ops');
  await follow('papply::minutes');
  await follow('papply nodes init');
  await follow('ssh-keygen');
  await addKeysToGitServer();
  const said = await follow('papply bootstrap');
  await follow('logins/admin');

  const put = '-X PUT -d {}';
  const answers = {
    'nobody reads the page': await status('', '/'),
    'a machine reads the page': await status(FLEET, '/'),
    'a machine reads the store': await status(FLEET, `/check-ins/${OPS}.json`),
    'a machine lists the store': await status(FLEET, '/check-ins/', '-X PROPFIND'),
    'a machine writes the page': await status(FLEET, '/index.html', put),
    'a machine writes a page into the store': await status(FLEET, '/check-ins/index.html', put),
    'a reader writes a check-in': await status(READER, '/check-ins/new.json', put),
  };
  for (const [request, code] of Object.entries(answers)) expect(code, request).toMatch(/^40[13]$/);
  const check = '/etc/papply-ops/logins.sh check /etc/nginx/papply-readers /etc/papply-ops/logins/admin';
  expect([(await ops.try(check)).code, (await ops.try(`${check} /etc/papply-ops/logins/new`)).code]).toEqual([0, 1]);
  return said;
}

async function acceptAndLook(printed: string) {
  const fingerprints = (text: string) => [...new Set(text.match(/SHA256:[\w+/]{43}/g))].sort();
  const shown = await follow('nodes accept', 'y');
  expect(fingerprints(shown)).toHaveLength(3);
  expect(fingerprints(printed)).toEqual(expect.arrayContaining(fingerprints(shown)));

  const tables = await follow('papply fleet status');
  expect(tables).toMatch(/^web1.example.com +\w*changed .* canary /m);
  expect(tables).toContain(await web2.sh('uname -r'));
  expect(tables).toMatch(/^admin:[0-9a-f]{32}$/m);
}

async function turnOnAlerts() {
  await follow('secret set', `${WEBHOOK}\n${WEBHOOK}`);
  await until(async () => (await ops.try('systemctl is-active papply-ops-alerts.timer')).code === 0, PATIENCE);
  await until(async () => (await ops.processes(/job\.sh .* promote (?!.*--notify)/)).length === 0, PATIENCE);
}

async function expectNoSecretInSight() {
  const passwords = (await asAdmin(`cut -d : -f 2 ${READER} ${FLEET}; sed -n 3p papply-keys/push_key`)).split('\n');
  const places =
    '/etc/systemd /etc/nginx /srv/papply /var/lib/papply /var/lib/papply-ops /var/cache/puppet /var/log/nginx /srv/out';
  await ops.sh('journalctl >/srv/out/journal');
  const input = [...passwords, new URL(WEBHOOK).pathname].join('\n');
  expect(await ops.try(`grep -rlFf - ${places}`, { input })).toMatchObject({ code: 1, output: '' });
  const asNobody = 'setpriv --reuid=nobody --regid=nogroup --clear-groups';
  expect(
    (await ops.try(`${asNobody} find /etc/papply* /etc/nginx/papply-*s /srv/papply -type f -readable`)).stdout,
  ).toBe('');
  expect(await ops.sh('stat -c %U /srv/papply/page/index.html')).toBe('papply-ops');
}

/** They would stop the job that has to promote their fix. */
async function expectMistakesNotToLand() {
  const jobs = () => ops.sh('cat /etc/papply-ops/webhook /etc/systemd/system/papply-ops-*.service');
  const before = await jobs();
  const errorsWith = async (line: string) => {
    await ops.sh(`rm -rf /srv/try; cp -rL /var/lib/papply/environments/production /srv/try; rm -rf /srv/try/.git
      echo ${quote(line)} >>/srv/try/data/nodes/${OPS}.yaml`);
    return (await ops.try('papply run --dir /srv/try --wait')).output;
  };
  expect(await errorsWith('papply::ops::soak: 1 hour')).toContain('"1 hour" is not a duration');
  expect(await errorsWith('papply::ops::webhook: http://chat.example.com/hook')).toContain('over http://');
  expect(await jobs()).toBe(before);
}

test('a good commit spreads by timers alone, a bad one goes back, and the webhook hears of each once', {
  timeout: 1_200_000,
}, async () => {
  onTestFailed(async () => {
    for (const machine of fleet)
      console.error((await machine.try('journalctl --no-pager | grep papply | tail -40')).output);
    console.error(await desk.read('/srv/out/posts'));
  });
  await prepare();
  await acceptAndLook(`${await setUpOpsHost()}\n${await follow('--branch canary')}`);
  await hurry();
  await turnOnAlerts();

  await follow('Say hello');
  const good = await tip('canary');
  await until(async () => (await motd(web2))?.startsWith('Hello'), PATIENCE);
  const hello = await follow('cat /etc/motd.d/puppet');
  expect(await tip('production')).toBe(good);

  await follow('Say nothing');
  const bad = await tip('canary');
  await until(async () => (await told('rolled-back', bad)).length && (await told('blocked', bad)).length, PATIENCE);
  // A blocked promotion is no fault of a job's, and one more round must tell nothing twice.
  await expectJobsToPass('alerts', 'promote', 'update', 'page');
  await expect.poll(() => Promise.all(fleet.map(motd)), { timeout: PATIENCE * 1000 }).toEqual([hello, hello, hello]);
  expect(await tip('production')).toBe(good);
  const html = await page();
  for (const text of [OPS, WEB1, WEB2, 'Say nothing']) expect(html).toContain(text);
  await expectNoSecretInSight();

  await follow('git revert');
  const reverted = await tip('canary');
  await until(async () => (await told('promoted', reverted)).length, PATIENCE);
  expect(blocks).toEqual([]);

  expect(await told('promoted', good)).toHaveLength(1);
  expect(await told('rolled-back')).toMatchObject([{ host: WEB1, commit: bad }]);
  expect(await told('blocked')).toHaveLength(1);
  const runs = await web2.runs(1);
  expect(runs.map(({ commit }) => commit)).not.toContain(bad);
  expect(runs.find(({ commit }) => commit === good).startedBy.trigger).toBe('schedule');
  expect(
    await ops.sh('journalctl --output=cat | grep -E "^Failed to start papply-ops|has a problem .compile" || true'),
  ).toBe('');
  expect((await ops.runs(1)).map(({ outcome }) => outcome)).toContain('unchanged');
  await expectMistakesNotToLand();
});
