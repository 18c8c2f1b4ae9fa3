import { beforeEach } from 'vitest';
import { stringify } from 'yaml';
import { quote } from './machine.js';
import { adminAt, ORIGIN } from './secrets.js';
import { CONFIG, STATE, useSite } from './site.js';

export const STORE = '/srv/out/store';

/** Several machines on one, each with its own config, state and key. They check in to a folder. */
export function severalAt(site, machine) {
  const admin = adminAt(site);
  const papply = (name, args) => machine.papply(`${args} --config /srv/out/${name}/config.yaml`);
  const configure = (name, settings = {}) => {
    const own = { certname: name, 'state-dir': `/srv/out/${name}/state`, vardir: `/srv/out/${name}/var` };
    const list = { nodes: 'papply-nodes', 'key-file': `/srv/out/${name}/key`, 'check-in': STORE };
    const text = stringify({ ...CONFIG, branch: 'master', ...own, ...list, ...settings });
    return machine.write(`/srv/out/${name}/config.yaml`, text, '600');
  };
  return {
    admin,
    papply,
    configure,
    /** The record of a run. */
    run: async (name, args = '') => (await papply(name, `run --json ${args}`)).json,
    /** Makes and accepts machines, from their facts by their names. */
    async add(machines, settings = {}) {
      // Beside the usual config file, a run with another would be a trial.
      await machine.sh(`mkdir -p ${STORE}; rm -f /etc/papply/config.yaml`);
      for (const [name, fact] of Object.entries(machines)) {
        await configure(name, { fact, ...settings });
        await machine.sh(
          `install -d -m 755 /srv/out/${name}/state; cp -a ${STATE}/cache /srv/out/${name}/state || true`,
        );
        await admin.nodes(`accept ${name} --key ${(await papply(name, 'nodes key --json')).json.key} --yes`);
      }
    },
    update: async (args = '') => JSON.parse(await admin.papply(`nodes update --from ${STORE} ${args} --json || true`)),
    onList: (path) => machine.sh(`git -c safe.directory='*' --git-dir ${ORIGIN} show papply-nodes:${path}`),
    /** Adds lines to policy.yaml, by hand. */
    addToPolicy: (lines) =>
      site.git(`list=$(mktemp -d); git clone -q -b papply-nodes ${ORIGIN} $list; cd $list
        echo ${quote(lines)} >>policy.yaml; git commit -qam 'Share more'; git push -q`),
  };
}

/** As `useSite`, with an empty node list. */
export function useSeveral() {
  const { site, machine } = useSite();
  const several = severalAt(site, machine);
  beforeEach(async () => {
    await machine.sh('rm -rf /root/.config/papply /root/.local/state/papply');
    await site.push('master', { 'manifests/site.pp': '' });
    await several.admin.nodes("init --group all='*' --yes");
  });
  return { site, machine, ...several };
}
