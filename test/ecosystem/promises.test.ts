import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useFleet } from '../support/fleet.js';
import { FIXTURES, freeze, stored } from '../support/freeze.js';
import { CHECK_IN, describeInterface, STORE, WATCHED } from '../support/interface.js';
import { CONFIG, motd, STATE } from '../support/site.js';

const fleet = useFleet();
const { site, machine } = fleet;

/** A machine that has applied a commit, gone back from a bad one, applied a third, and is pinned. */
async function livedInMachine() {
  await site.reset();
  await machine.sh(`mkdir ${STORE}`);
  await site.configure({
    ...WATCHED,
    branch: 'master',
    environments: { production: 'master' },
    fact: { role: 'web' },
    timeout: '30m',
    'skip-tags': ['slow'],
    'ssh-key': [CONFIG['ssh-key'], '/srv/site/admin'],
    'https-proxy': 'http://autoserver:80',
    'no-proxy': ['autoserver', 'localhost'],
    'fetch-deadline': '10m',
    'auto-rollback': true,
    window: ['Mon-Fri', 'Sat-Sun 00:00-24:00', '22:00-04:00 Europe/Berlin'],
  });
  for (const text of ['previous', 'bad', 'current']) {
    await site.push('master', motd(`${text} \${environment} \${facts['role']}`));
    await machine.papply('run');
  }
  await machine.sh('papply pin master');
  const status = await machine.papply('status --json');
  expect(status.json).toMatchObject({
    lastRun: { health: { ok: true } },
    rejected: [{ by: 'auto-rollback' }],
    evidence: { good: { branch: 'master' }, failedOn: [status.json.rejected[0].commit] },
  });
  return {
    'config.yaml': await machine.read('/etc/papply/config.yaml'),
    'history.json': (await machine.papply('history --json')).stdout,
    'events.json': (await machine.papply('history --events --json')).stdout,
    'status.json': status.stdout,
    'check-in.json': await machine.read(CHECK_IN),
    'state.tar.gz': Buffer.from(await machine.sh(`tar -cz -C ${STATE} --exclude=./cache . | base64`), 'base64'),
  };
}

if (process.env.FREEZE) {
  test('this version is stored as a release', async () => {
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    await freeze(`${FIXTURES}/${version}`, async () => ({
      'interface.txt': `${(await describeInterface(fleet)).join('\n')}\n`,
      ...(await livedInMachine()),
    }));
    expect(readdirSync(FIXTURES)).toContain(version);
  });
} else {
  test('every command, flag, setting, exit code and JSON field of every release is still there', async () => {
    const now = new Set(await describeInterface(fleet));
    const promised = readdirSync(FIXTURES).flatMap((version) => stored(version, 'interface.txt').trim().split('\n'));
    expect(promised.length).toBeGreaterThan(500);
    expect(promised.filter((line) => !now.has(line))).toEqual([]);
  });
}
