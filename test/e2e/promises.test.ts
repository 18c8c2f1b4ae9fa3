import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeInterface } from '../support/interface.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const FIXTURES = 'test/fixtures/releases';

async function currentInterface() {
  await site.push('master', motd('hello'));
  return describeInterface(machine);
}

/** With FREEZE=1, stores this version's interface and state as the fixtures that later ones must pass. */
async function freeze() {
  const dir = `${FIXTURES}/${JSON.parse(readFileSync('package.json', 'utf8')).version}`;
  mkdirSync(dir, { recursive: true });
  writeFileSync(`${dir}/interface.txt`, `${(await currentInterface()).join('\n')}\n`);
  await site.reset();
  await site.configure({
    branch: 'master',
    environments: { production: 'master' },
    fact: { role: 'web' },
    timeout: '30m',
    'skip-tags': ['slow'],
  });
  for (const text of ['previous', 'current']) {
    await site.push('master', motd(`${text} \${environment} \${facts['role']}`));
    await machine.papply('run');
  }
  await machine.papply('pin master');
  writeFileSync(`${dir}/config.yaml`, await machine.read('/etc/papply/config.yaml'));
  writeFileSync(`${dir}/history.json`, (await machine.papply('history --json')).stdout);
  writeFileSync(`${dir}/state.tar.gz`, await machine.sh(`tar -cz -C ${STATE} --exclude=./cache . | base64`), 'base64');
}

if (process.env.FREEZE) {
  test('this version is stored as a release', async () => {
    await freeze();
    expect(readdirSync(FIXTURES)).not.toEqual([]);
  });
} else {
  test('every command, flag, setting, exit code and JSON field of every release is still there', async () => {
    const now = new Set(await currentInterface());
    const promised = readdirSync(FIXTURES).flatMap((version) =>
      readFileSync(`${FIXTURES}/${version}/interface.txt`, 'utf8').trim().split('\n'),
    );
    expect(promised.length).toBeGreaterThan(500);
    expect(promised.filter((line) => !now.has(line))).toEqual([]);
  });

  test.each(readdirSync(FIXTURES))('the config file and state directory of %s open whole', async (version) => {
    const dir = `/opt/checkout/${FIXTURES}/${version}`;
    await machine.sh(
      `mkdir -p ${STATE}; tar -xz -C ${STATE} -f ${dir}/state.tar.gz; install -m 600 ${dir}/config.yaml /etc/papply`,
    );
    const history = JSON.parse(await machine.read(`${dir}/history.json`));
    expect((await machine.papply('history --json')).json).toMatchObject(history);
    expect((await machine.papply('status --json')).json).toMatchObject({ lastRun: history[0], pin: { ref: 'master' } });
    expect((await machine.papply('show')).stdout).toContain('Applied catalog');

    await site.stopGit();
    expect((await machine.papply('run --json')).json).toMatchObject({ fallback: true, commit: history[0].commit });
    expect(await machine.read('/srv/out/motd')).toBe('current production web');
    await machine.papply('pin --previous');
    expect((await machine.papply('run --json')).json).toMatchObject({ exitCode: 0, commit: history[1].commit });
  });
}
