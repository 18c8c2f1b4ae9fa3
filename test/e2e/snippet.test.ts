import { readFileSync } from 'node:fs';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { bootCron } from '../support/cron.js';
import { motd, useSite } from '../support/site.js';
import { FACT, ODD, printSnippet, SHOWS_FACT, serveTarball, TARBALL } from '../support/snippets.js';

const { site, machine } = useSite();

let from: string;

const snippet = (args) => printSnippet(machine, args);

beforeAll(async () => {
  await machine.install('systemd', 'cron');
  from = await serveTarball(machine);
});

beforeEach(() =>
  machine.sh(`rm -rf /etc/cron.d/papply /etc/systemd/system/{,*/}papply* /opt/papply
    ln -sfn /opt/checkout/bin/run.js /usr/local/bin/papply`),
);

test('kickstart --run applies in %post, and a failure there fails the install', async () => {
  await site.push('master', motd('applied', "exec { '/bin/false': }"));
  const post = async (flags) =>
    machine.try('sh', { input: (await snippet(`kickstart ${flags}`)).replace(/^%.*/gm, '') });

  const missing = await post(`--from ${from.replace('papply.tar', 'gone.tar')}`);
  expect(missing.code).toBe(1);
  expect(missing.stderr).toContain('Error: Could not download http://autoserver/gone.tar.gz');

  expect(
    (await post('--program /usr/local/bin/papply --run --schedule cron --max-runs 1 --max-wait 1m --no-install')).code,
  ).toBe(4);
  expect(await machine.read('/srv/out/motd')).toBe('applied');
  expect((await machine.papply('history --json')).json).toMatchObject([{ outcome: 'failed' }]);
  expect(await machine.exists('/etc/cron.d/papply')).toBe(true);
});

test('cron runs the cron line', async () => {
  await site.push('master', SHOWS_FACT);
  await site.configure({ interval: '15m' });
  const text = await snippet(`cron ${FACT}`);
  await machine.write('/etc/cron.d/papply', text);

  await bootCron(machine);

  expect(await machine.read('/srv/out/motd')).toBe(ODD);
  expect((await machine.papply('show --json')).json.startedBy).toEqual({ trigger: 'boot', user: null });
  expect(text).toMatch(/^\*\/15 \* \* \* \* root /m);
  expect(text).not.toContain('gitlab');
});

test('systemd accepts the units, and reads each value as it was given', async () => {
  for (const kind of ['systemd', 'daemon']) {
    const { files } = (await machine.papply(`snippet ${kind} ${FACT} --json -- ';'`)).json;
    for (const { path, content } of files) await machine.write(path, content);
    const verify = `systemd-analyze verify --recursive-errors=no ${files.map(({ path }) => path).join(' ')} 2>&1`;
    expect(await machine.sh(verify)).toBe('');

    // It dumps the words in shell quoting. "$$" becomes "$" only when the unit starts.
    const [, parsed] = /Command Line: (.*)/.exec(await machine.sh(`SYSTEMD_LOG_LEVEL=debug ${verify}`));
    const words = (await machine.sh(`printf '%s\\n' ${parsed}`)).split('\n');
    expect(words.slice(-3)).toEqual([`--fact=odd=${ODD.replaceAll('$', '$$$$')}`, '--', ';']);
  }
});

test("the example's papply.tf is what the snippet prints", async () => {
  const { stdout } = await machine.papply('snippet terraform --environment production');
  expect(stdout).toBe(readFileSync('examples/terraform/papply.tf', 'utf8'));
});

test('a snippet needs no root, holds no secret, and is refused if it could not work', async () => {
  const refusal = async (args) => {
    const { code, stdout, stderr } = await machine.papply(`snippet ${args}`);
    expect({ code, stdout }).toEqual({ code: 64, stdout: '' });
    return stderr;
  };
  const key = '/srv/site/readonly';
  const text = await machine.sh(
    `setpriv --reuid nobody papply snippet cloud-init --from ${from} --repo git:a.git --ssh-key ${key}`,
  );
  expect(text).toContain(`--ssh-key=${key}`);
  expect(text).not.toContain('PRIVATE KEY');

  await site.configure({ repo: 'https://deploy:hunter2@autoserver/git/puppet.git' });
  const secret = await refusal(`kickstart --from ${from}`);
  expect(secret).toMatch(/holds a secret.*--token-file/s);
  expect(secret).not.toContain('hunter2');

  await site.configure({ noop: true });
  expect((await machine.papply(`snippet cloud-init --from ${from}`)).stderr).toContain('--noop');
  expect(await refusal(`cloud-init --from ${TARBALL}`)).toContain('#sha256=');
  expect(await refusal('cloud-init')).toContain('--from');
  const login = await refusal(`cloud-init --from ${from} --package-source https://ann:hunter2@autoserver/a.repo`);
  expect([login.includes('holds a secret'), login.includes('hunter2')]).toEqual([true, false]);
  expect(await refusal(`kickstart --from ${from} --fact $'a=b\\n%end'`)).toContain('line break');
  expect(await refusal('cron --interval 45m')).toContain('30m or 1h');
  expect(await refusal('cloudinit')).toContain('Did you mean "cloud-init"?');
});
