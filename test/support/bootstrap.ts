import { beforeAll, beforeEach } from 'vitest';
import { useSite } from './site.js';

export const FILE = '/etc/papply/config.yaml';
export const UNITS = '/etc/systemd/system';
export const TIMER = [`${UNITS}/papply.service`, `${UNITS}/papply.timer`, `${UNITS}/timers.target.wants/papply.timer`];
export const FIND = `find /etc/cron.d ${UNITS} -name 'papply*'`;

export const outcomes = ({ runs }) => runs.map(({ outcome }) => outcome);

/** As `useSite`, with cron and systemd, and no schedule. */
export function useBootstrap() {
  const { site, machine } = useSite();
  beforeAll(() => machine.install('systemd', 'cron'));
  beforeEach(() => machine.sh(`${FIND} -delete; hostname node1.example.test`));
  const scheduleFiles = async () => (await machine.sh(`${FIND} | LC_ALL=C sort`)).split('\n').filter(Boolean);
  const verify = (...units) =>
    machine.sh(`cd ${UNITS}; systemd-analyze verify --recursive-errors=no ${units.join(' ')} 2>&1`);
  return { site, machine, scheduleFiles, verify };
}
