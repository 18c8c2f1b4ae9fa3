import { beforeEach } from 'vitest';
import { stringify } from 'yaml';
import { quote } from './machine.js';
import { useSite } from './site.js';

export const ORIGIN = '/var/lib/gitolite3/repositories/puppet.git';
export const WORK = '/srv/site/work/puppet';
/** Every secret has this in it. */
export const MARK = 'zq7mark';
export const HIERA =
  'version: 5\ndefaults: { datadir: data }\nhierarchy:\n  - { name: all, paths: [secrets.yaml, common.yaml], data_hash: yaml_data }\n';

/** What an admin does in their checkout of a site's repository. */
export function adminAt(site) {
  const papply = (args) => site.git(`papply ${args}`);
  return {
    papply,
    nodes: async (args) => JSON.parse(await papply(`nodes ${args} --json`)),
    /** The exit code and all output of a command that may fail. */
    try: (args) => site.git(`papply ${args} 2>&1 && echo 'exit 0' || echo "exit $?"`),
    /** Accepts the machine that the admin is on. */
    async acceptSelf(flags = '') {
      const { certname, key } = JSON.parse(await papply('nodes key --json'));
      await papply(`nodes accept ${certname} --key ${key} --yes ${flags}`);
    },
    /** A value as Debian's age makes it, for the newest key of a group. */
    encrypt: (group, text) =>
      site.git(`keys=$(git --git-dir ${ORIGIN} show papply-nodes:groups/${group}/public)
        echo "ENC[AGE,${group}.$(wc -l <<<"$keys"),$(printf %s ${quote(text)} | age -r "$(tail -1 <<<"$keys")" | base64 -w0)]"`),
  };
}

export const code = (manifest, secrets, more = {}) => ({
  'hiera.yaml': HIERA,
  'manifests/site.pp': manifest,
  'data/secrets.yaml': typeof secrets === 'string' ? secrets : stringify(secrets),
  ...more,
});

/** As `useSite`, with a node list on which the machine is accepted. It is in the group "own", and not in "db". */
export function useNodeList() {
  const { site, machine } = useSite();
  const admin = adminAt(site);
  beforeEach(async () => {
    await machine.sh('rm -rf /etc/papply/key /root/.config/papply');
    await site.configure({ nodes: 'papply-nodes', branch: 'master' });
    await site.push('master', { 'manifests/site.pp': '' });
    await admin.nodes("init --group own='node*' --group db='db*' --yes");
    await admin.acceptSelf();
  });
  const errorOf = async (args = 'run') => (await machine.papply(`${args} --json`)).json.error;
  return { site, machine, admin, errorOf };
}
