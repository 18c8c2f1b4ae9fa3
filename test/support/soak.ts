import { expect } from 'vitest';
import { quote } from './machine.js';
import { watchRecovery } from './recovery.js';
import { CONFIG, STATE } from './site.js';
import { killer } from './soak-rounds.js';
import { STORE_FOLDER } from './store.js';

const CHECKED = '/srv/out/checked';
const SETTINGS = {
  certname: 'node1',
  'health-check': `touch ${CHECKED}; ! grep bad /srv/out/motd`,
  'health-wait': 0,
  'auto-rollback': true,
};
const SET_UP =
  "find /etc/papply /etc/cron.d /etc/systemd/system /etc/needrestart -name '*papply*' ! -type d -o -name '*.tmp'";
const SCHEDULE_FILES = { cron: /^\/etc\/cron.d\/papply$/m, systemd: /wants\/papply.timer$/m };

/** Sets a machine up, and returns the kinds of round. Each kills one command, checks what it left, and says if it died. */
export async function openSoak(site, machine, { writing, settings }) {
  const config = { ...CONFIG, ...SETTINGS, ...settings };
  const flags = Object.entries(config).map(([key, value]) => quote(value === true ? `--${key}` : `--${key}=${value}`));
  const expectRecovery = await watchRecovery(site, machine, writing);
  const kill = killer(machine);
  const applied = () => machine.read('/srv/out/motd');
  const status = async () => (await machine.papply('status --json')).json;
  const checkIn = async () => JSON.parse(await machine.read(`${STORE_FOLDER}/node1.json`));
  let before: string;
  let pushes = 0;
  let bootstraps = 0;
  const stored = new Set(['node1.json']);

  async function push(word) {
    const text = `${word} ${++pushes}`;
    return { text, commit: await site.push('master', writing(text)) };
  }

  /** A round ends on a new good commit, with `before` as the text of the good one that it replaced. */
  const round = (play) => async (moment) => {
    const died = await play(moment, await applied());
    before = await applied();
    await expectRecovery(moment.label);
    const { lastRun, ...now } = await status();
    const { runs, installation } = await checkIn();
    expect(runs[0], moment.label).toMatchObject({ id: lastRun.id, outcome: 'changed' });
    // Each bare machine is one more installation. A kill adds none, and leaves no other file.
    stored.add(`node1.${installation.id}.installation`);
    expect(stored.size, moment.label).toBe(2 + Math.ceil(bootstraps / 2));
    expect(new Set((await machine.sh(`ls -A ${STORE_FOLDER}`)).split('\n')), moment.label).toEqual(stored);
    expect(now.running, moment.label).toBeNull();
    return died;
  };

  async function run(moment, good) {
    const { text, commit } = await push('new');
    const died = await kill('run', 'run', moment);
    const left = await applied();
    await site.stopGit();
    const { json } = await machine.papply('run --wait --json');
    await site.startGit();
    // It cannot tell whether the commit or the server broke its access to git, so it may go back, but rejects nothing.
    const expected = left === good || json.rolledBack ? [good, text] : [text];
    expect(expected, moment.label).toContain(await applied());
    expect(json, moment.label).toMatchObject({ resources: { failed: 0 } });
    expect(
      (await status()).rejected.map((each) => each.commit),
      moment.label,
    ).not.toContain(commit);
    return died;
  }

  async function badCommit(moment, good) {
    const { text, commit } = await push('bad');
    const died = await kill('bad', 'run', moment);
    if (moment.how === 'tree' && (await applied()) === text)
      expect((await machine.papply('status --check')).code, moment.label).toBe(2);
    await machine.papply('run --wait');
    expect(await applied(), moment.label).toBe(good);
    expect((await status()).rejected[0].commit, moment.label).toBe(commit);
    return died;
  }

  async function rollback(moment, good) {
    const commit = await site.git('git rev-parse HEAD');
    const died = await kill('rollback', `rollback ${commit}`, moment);
    const left = await applied();
    const { code, output } = await machine.papply('run --wait');
    const rejected = (await status()).rejected.some((each) => each.commit === commit);
    // It happened or it did not, and a machine that had gone back stays there.
    expect([code, await applied()], `${moment.label}\n${output}`).toEqual([0, rejected ? before : good]);
    expect(rejected || (died !== false && left === good), moment.label).toBe(true);
    return died;
  }

  async function checkingIn(moment) {
    await push('told');
    // The last health check is just before the records and the check-in. With no rollback, it is the only one.
    const died = await kill('check-in', 'run --no-auto-rollback', moment, { from: CHECKED, lastWrites: 10 });
    expect(await checkIn(), moment.label).toMatchObject({ certname: 'node1' });
    await machine.papply('run --wait');
    return died;
  }

  /** Half of them start from a bare machine. The others change the schedule, and may never leave it with none. */
  async function bootstrap(moment) {
    const isBare = bootstraps % 2 === 0;
    const [schedule, other] = (bootstraps++ + 1) % 4 < 2 ? ['systemd', 'cron'] : ['cron', 'systemd'];
    if (isBare) {
      await machine.sh(`rm -rf /etc/papply /run/papply /srv/out/motd $(${SET_UP} 2>/dev/null)
        find ${STATE} -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +`);
    }
    const files = async () => (await machine.try(SET_UP)).stdout;
    const command = `bootstrap --schedule ${schedule} ${flags.join(' ')}`;
    const died = await kill(`bootstrap ${isBare}`, command, moment);
    if (!isBare) expect(await files(), moment.label).toMatch(/cron.d\/papply$|wants\/papply.timer$/m);
    const { code, output } = await machine.papply(command);
    expect(code, `${moment.label}\n${output}`).toBe(0);
    expect(await files(), moment.label).toMatch(SCHEDULE_FILES[schedule]);
    expect(await files(), moment.label).not.toMatch(SCHEDULE_FILES[other]);
    expect(await files(), moment.label).not.toMatch(/\.tmp$/m);
    return died;
  }

  await machine.sh(`rm -f ${STORE_FOLDER}/*`);
  await site.configure(config);
  await expectRecovery();
  return {
    run: round(run),
    'bad commit': round(badCommit),
    rollback: round(rollback),
    'check-in': round(checkingIn),
    bootstrap: round(bootstrap),
  };
}
