import { beforeAll } from 'vitest';
import { says } from '../support/quick.js';
import { motd, useSite } from '../support/site.js';
import { openSoak } from '../support/soak.js';
import { PUPPET_ROUNDS, ROUNDS, STAND_IN, soak } from '../support/soak-rounds.js';
import { checkInSettings, STORE_FOLDER, startNginx } from '../support/store.js';

const { site, machine } = useSite();
const PROMISE = 'need no clean-up and let no bad commit pass';

beforeAll(() => machine.install('systemd', 'cron'));

soak(`killed runs, with a stand-in for Puppet and a folder for check-ins, ${PROMISE}`, ROUNDS, async () => {
  await machine.sh(`ln -sfn /srv/out /root/out; mkdir -p ${STORE_FOLDER}`);
  return openSoak(site, machine, { writing: says, settings: { puppet: STAND_IN, 'check-in': STORE_FOLDER } });
});

soak(`killed runs, with real Puppet and nginx, ${PROMISE}`, PUPPET_ROUNDS, async () => {
  await startNginx(machine, ['node1']);
  return openSoak(site, machine, { writing: motd, settings: checkInSettings('node1') });
});
