import { expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';
import { checkInSettings, FROM, STORE, STORE_CA, STORE_FOLDER, startNginx } from '../support/store.js';

const { site, machine } = useSite();
const NAME = 'node1.example.test';

test('with the set-up for nginx, a machine writes only its own file, and readers see the fleet', async () => {
  await startNginx(machine, [NAME]);
  await site.configure(checkInSettings(NAME));
  await site.push(
    'master',
    motd('SECRET-VALUE', "exec { 'migrate': command => '/bin/sh -c \"echo SECRET-OUTPUT; false\"' }"),
  );

  const run = await machine.papply('run -- --show_diff');

  expect(run.output).not.toContain('check in');
  const text = await machine.read(`${STORE_FOLDER}/${NAME}.json`);
  expect(text).not.toContain('SECRET');
  expect(JSON.parse(text)).toMatchObject({
    versions: { puppet: await machine.sh('puppet --version') },
    runs: [{ changed: ['File[/srv/out/motd]'], failed: ['Exec[migrate]'] }],
  });

  const ownFile = `${NAME}.${JSON.parse(text).installation.id}.installation`;
  const answer = (login, method, path) =>
    machine.sh(`curl -so /dev/null -w '%{http_code}' --cacert ${STORE_CA} --path-as-is -X ${method} \
      ${login ? `-u "$(cat /etc/logins/${login})"` : ''} ${method === 'PUT' ? '-d {}' : ''} '${STORE}${path}'`);
  const tries = [
    [NAME, 'PUT', 'other.json'],
    [NAME, 'PUT', 'other.0123abcd.installation'],
    [NAME, 'PUT', `${NAME}.org.0123abcd.installation`],
    [NAME, 'PUT', `${NAME}.0123abcd.json`],
    [NAME, 'PUT', `${NAME}.0123abcd.0123abcd.installation`],
    [NAME, 'GET', ownFile],
    [NAME, 'PUT', `${NAME}.json/../other.json`],
    [NAME, 'PUT', `sub/${NAME}.json`],
    [NAME, 'GET', `${NAME}.json`],
    [NAME, 'PROPFIND', ''],
    ['reader', 'PUT', 'reader.json'],
    ['reader', 'DELETE', `${NAME}.json`],
    ['', 'PUT', '.json'],
    ['', 'GET', `${NAME}.json`],
  ];
  for (const each of tries) expect(await answer(...each), each.join(' ')).toMatch(/^40[135]$/);
  expect(await machine.sh(`ls -A ${STORE_FOLDER}`)).toBe(`${ownFile}\n${NAME}.json`);

  // A clone of the image has the same state, and another machine-id.
  const asClone = (command) =>
    machine.sh(
      `unshare -m sh -c 'mount --bind /srv/clone /var/lib/papply; mount --bind /srv/clone-id /etc/machine-id; papply ${command}'`,
    );
  const hosts = async () => (await machine.papply(`fleet status ${FROM} --json`)).json.hosts;
  await machine.sh('cp -a /var/lib/papply /srv/clone; touch /etc/machine-id; openssl rand -hex 16 >/srv/clone-id');
  await asClone('pin master');
  expect((await hosts()).map(({ twin }) => twin)).toEqual([undefined]);
  const withCopy = await machine.papply('doctor');
  expect(withCopy.stdout).not.toMatch(/^warning +check-in/m);
  const twins = await hosts();
  expect(twins.map(({ twin, pin }) => [twin, pin?.ref]).sort()).toEqual([
    [true, undefined],
    [true, 'master'],
  ]);
  await machine.sh(`rm ${STORE_FOLDER}/${NAME}.${twins.find(({ pin }) => pin).installation}.installation`);

  // The set-up that 1.1.0 printed takes CERTNAME.json alone.
  await machine.sh(`sed -i '/set $papply_ending/d; s/$papply_ending/.json/' /etc/nginx/conf.d/papply.conf
    kill $(cat /run/nginx.pid); while test -e /run/nginx.pid; do sleep 0.1; done; nginx`);
  expect((await machine.papply('disable Older')).stderr).toBe('');
  expect(await hosts()).toMatchObject([{ disabled: { reason: 'Older' } }]);
  expect((await machine.papply('doctor')).stdout.replace(/\s+/g, ' ')).toMatch(
    /warning check-in Two machines with this name would not be noticed.*403 Forbidden.*papply snippet nginx/,
  );
  await machine.papply('enable');

  await machine.sh(
    `cd ${STORE_FOLDER}; echo '{' >'cut & "odd".json'; head -c 1M /dev/zero >huge.json; echo web1 >/tmp/hosts`,
  );
  const table = await machine.papply(`fleet status ${FROM} --hosts /tmp/hosts`);
  expect(table.code).toBe(1);
  for (const part of [
    `${NAME}\n  Exec[migrate] failed.`,
    'cut & "odd"\n  Its check-in is damaged.',
    'huge\n  Its check-in is larger than 512 kB',
    'web1\n  It has never checked in.',
  ])
    expect(table.stdout).toContain(part);
  const check = await machine.papply(`fleet status ${FROM} --check`);
  expect([check.code, check.stdout]).toEqual([2, expect.stringContaining(`1 failing (${NAME}), 2 silent`)]);
  const metrics =
    await machine.sh(`dpkg-deb -x $(ls /opt/checkout/.cache/debs/prometheus_*.deb | tail -1) /tmp/prometheus
    papply fleet status ${FROM} --prometheus | tee /tmp/metrics | /tmp/prometheus/usr/bin/promtool check metrics; cat /tmp/metrics`);
  expect(metrics).toContain(`papply_fleet_last_run_success{host="${NAME}"} 0`);

  await machine.sh(`echo ${NAME}:wrong >/etc/logins/${NAME}`);
  const [disable, doctor] = [await machine.papply('disable'), await machine.papply('doctor --quiet')];
  expect([disable.code, disable.stderr]).toEqual([0, expect.stringContaining('401 Unauthorized')]);
  expect(doctor.stdout).toMatch(/^failed +check-in +.*401 Unauthorized.*\n +Check the login/m);
  const asNobody = await machine.sh('setpriv --reuid=nobody --regid=nogroup --clear-groups papply status');
  expect(asNobody).toMatch(/^Check-in +failed .*; the last one arrived/m);

  await machine.sh('kill $(cat /run/nginx.pid); while test -e /run/nginx.pid; do sleep 0.1; done');
  const blind = await machine.papply(`fleet status ${FROM} --check`);
  expect([blind.code, blind.stdout]).toEqual([3, expect.stringContaining('UNKNOWN - Could not reach')]);
});

test('rclone serves as a store, and gets the client certificate', async () => {
  await machine.sh(`dpkg-deb -x $(ls /opt/checkout/.cache/debs/rclone_*.deb | tail -1) /tmp/rclone; mkdir -p '/srv/dav/our site'; cd /srv
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost \
      -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem`);
  const rclone = await machine.start(
    '/tmp/rclone/usr/bin/rclone serve webdav /srv/dav --addr 127.0.0.1:8081 --cert /srv/cert.pem --key /srv/key.pem --client-ca /srv/cert.pem',
  );
  await machine.waitForPort(8081);
  const store = 'https://localhost:8081/our%20site';
  await site.configure({
    certname: NAME,
    'check-in': store,
    'ca-file': '/srv/cert.pem',
    'client-cert': '/srv/cert.pem',
    'client-key': '/srv/key.pem',
  });

  for (const reason of ['First', 'Second']) expect((await machine.papply(`disable ${reason}`)).stderr).toBe('');

  const from = `fleet status --json --from ${store} --ca-file /srv/cert.pem`;
  const seen = await machine.papply(`${from} --client-cert /srv/cert.pem --client-key /srv/key.pem`);
  expect(seen.json.hosts).toMatchObject([{ host: NAME, outcome: 'never-ran', disabled: { reason: 'Second' } }]);
  expect((await machine.papply(from)).json).toMatchObject({ hosts: [], exitCode: 1 });
  await rclone.stop();
});
