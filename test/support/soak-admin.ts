// The soak of an admin's commands: a checkout, a git server to push to, and what must hold after any kill.
import { beforeAll, expect } from 'vitest';
import { quote, until } from './machine.js';
import { HIERA, MARK, ORIGIN } from './secrets.js';
import { useSite } from './site.js';
import { killer, PUPPET_ROUNDS, ROUNDS, STAND_IN, SUPPORT, soak } from './soak-rounds.js';

export const CHECKOUT = '/srv/out/checkout';
export const STORE = '/srv/out/store';
export const IDENTITY = '/root/.config/papply/identity';
export const KEY = '/etc/papply/key';
export const LIST = 'papply-nodes';
/** These are made when the server is asked for a push, when it has been sent one, and when the webhook is called. */
export const PUSHING = '/srv/out/pushing';
export const RECEIVED = '/srv/out/received';
export const POSTING = '/srv/out/posting';
export const WEBHOOK = 'http://127.0.0.1:8099/hook';

/** The overlays' upper layers have all that was ever written to them. */
const EVERYWHERE = '/.box/*/upper /tmp /run /dev/shm';
const PRIVATE_KEY = 'AGE-SECRET-KEY-1[0-9A-Z]{20}';
/** The machine's own, and those of the machines and admins that the rounds make up. */
const KEY_FILES = /^\/(etc\/papply\/key|root\/\.config\/papply\/identity|srv\/out\/\w+\/(key|identity))$/;
const LEFTOVERS = `find ${EVERYWHERE} -name '*.tmp' -o -name '*papply-lock*' -o -path '*/papply-scratch-*/*' -type f`;

/** The server outlives a killed client, as a real one does. Its hooks take a moment, so that kills land inside a push. */
async function startServers(machine) {
  const hooks = '/srv/site/hooks';
  await machine.write(`${hooks}/pre-receive`, `#!/bin/sh\ntouch ${RECEIVED}; sleep 0.15\n`, '755');
  await machine.write(`${hooks}/post-receive`, '#!/bin/sh\nsleep 0.15\n', '755');
  await machine.write(`${hooks}/access`, `#!/bin/sh\n[ "$1" != receive-pack ] || touch ${PUSHING}\n`, '755');
  await machine.write(`${hooks}/gitconfig`, `[core]\nhooksPath = ${hooks}\n[safe]\ndirectory = *\n`);
  await machine.start(`GIT_CONFIG_GLOBAL=${hooks}/gitconfig git daemon --listen=127.0.0.1 --export-all \
    --enable=receive-pack --access-hook=${hooks}/access`);
  await machine.start(`node ${SUPPORT}/slow-webhook.mjs /srv/out 8099`);
  await Promise.all([machine.waitForPort(9418), machine.waitForPort(8099)]);
}

/** As `useSite`, with an admin who works in a checkout on the same machine. */
export function useAdmin() {
  const { site, machine } = useSite();
  beforeAll(() => startServers(machine));
  let values = 0;

  /** The newest secret is in $VALUE and on stdin, and never in a file of the test's. */
  const value = () => `${MARK}-${values}`;
  const shell = (script) =>
    `export VALUE=${value()} GIT_CONFIG_GLOBAL=/srv/site/gitconfig EDITOR=/srv/out/editor
    cd ${CHECKOUT}; { ${script}; } < <(echo $VALUE)`;
  const sh = (script) => machine.sh(shell(script));
  const onServer = (args) => machine.sh(`git -c safe.directory='*' --git-dir ${ORIGIN} ${args}`);
  const paths = async (script) =>
    (await machine.try(script)).stdout
      .split('\n')
      .filter(Boolean)
      .map((path) => path.replace(/^\/\.box(\/\w+)\/upper/, '$1'));
  /** The files with a secret or a private key, but for those that are meant to have one, and Puppet's draft of its file. */
  const exposed = async () =>
    (await paths(`grep -rlsE -D skip '${MARK}|${PRIVATE_KEY}' ${EVERYWHERE}`)).filter(
      (path) => !path.startsWith('/srv/out/motd') && !KEY_FILES.test(path),
    );

  const admin = {
    sh,
    onServer,
    value,
    newValue: () => ++values && value(),
    tip: (branch = LIST) => onServer(`for-each-ref --format='%(objectname)' refs/heads/${branch}`),

    /** A list with a group for every machine, and a checkout of `files`. */
    async begin(files) {
      await machine.sh(`rm -rf ${KEY} /root/.config/papply /root/.local/state/papply; ln -sfn /srv/out /root/out`);
      await site.push('master', files);
      await machine.sh(`mkdir ${STORE}; git clone -q git://127.0.0.1${ORIGIN} ${CHECKOUT}`);
      await sh("papply nodes init --group all='*' --yes");
    },

    /** As `killer`'s. Whatever the kill leaves of a secret or a key, no other user can read. */
    killer() {
      const kill = killer(machine, shell);
      return async (kind, command, moment, options?) => {
        const died = await kill(kind, command, moment, options);
        for (const path of await exposed()) {
          const asNobody = await machine.try(
            `setpriv --reuid nobody --regid nogroup --clear-groups cat ${quote(path)}`,
          );
          expect(asNobody.stdout, `${moment.label}: others can read ${path}`).toBe('');
        }
        return died;
      };
    },

    /** Runs the command that follows a kill, which needs no help. */
    async next(command, { label }, codes = [0]) {
      const result = await machine.try(shell(`timeout 50 papply ${command}`));
      expect(codes, `${label}\n${result.output}`).toContain(result.code);
      return result;
    },

    /** No secret, no copy of a key, no half-made file and no lock is left, and nothing of the killed command still runs. */
    async expectNothingLeft({ label }) {
      expect(await exposed(), label).toEqual([]);
      expect(await paths(LEFTOVERS), label).toEqual([]);
      await until(async () => (await machine.processes(/papply-scratch|ruby|git[ -](push|fetch)/)).length === 0);
    },

    /** The list has gained one whole commit of papply's since `before`, and lost none. */
    async expectOneCommit(before, { label }, branch = LIST) {
      await onServer('fsck --no-dangling');
      const last = await onServer(`log -1 --format='%P,%T,%(trailers:key=Papply-Tree,valueonly)' ${branch}`);
      const [parent, tree, seal] = last.split(',');
      expect([parent, seal], label).toEqual([before, tree]);
    },

    /** The public half of a key, as Debian's age reads it, or '' if there is no file. A half-written one throws. */
    async keyIn(file, { label }) {
      const { code, output } = await machine.try(`test ! -e ${file} || { stat -c %a ${file}; age-keygen -y ${file}; }`);
      expect([code, output], label).toEqual([0, expect.stringMatching(/^(600\nage1\w+\n)?$/)]);
      return output.slice('600\n'.length).trim();
    },

    /** The webhook has heard `event` since the last call, and nothing else. After a kill it may have heard it twice. */
    async expectHeard(event, died, { label }) {
      const lines = await machine.sh('touch /srv/out/heard; cat /srv/out/heard; rm /srv/out/heard');
      const heard = lines.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
      const isTwice = Boolean(died && event) && heard.length === 2;
      expect(heard, label).toMatchObject(event ? Array(isTwice ? 2 : 1).fill(event) : []);
      if (isTwice) died.sights.push('told twice');
    },
  };
  return { site, machine, admin };
}

/** The stand-in knows no Hiera, so the value is copied into its manifest. */
const COPY_TO_MANIFEST = `printf '{"secret":"%s"}' "$(grep -o 'ENC\\[[^]]*]' data/secrets.yaml)" >manifests/site.pp`;
const FILES = {
  'hiera.yaml': HIERA,
  'data/secrets.yaml': '# Kept\nfirst: 1\npw: none\nlast: 2\n',
  'manifests/site.pp': "file { '/srv/out/motd': content => lookup('pw') }\n",
};

/** Adds a soak with the stand-in and one with Puppet. In each, this machine is accepted, and applies the secret "pw". */
export function soakWithSecret({ site, machine, admin }: ReturnType<typeof useAdmin>, promise, open) {
  const tiers = [
    { name: 'a stand-in for Puppet', rounds: ROUNDS, puppet: STAND_IN, prepare: COPY_TO_MANIFEST },
    { name: 'real Puppet', rounds: PUPPET_ROUNDS, puppet: undefined, prepare: ':' },
  ];
  for (const { name, rounds, puppet, prepare } of tiers) {
    const publish = () => admin.sh(`${prepare}; git commit -q --allow-empty -am 'Set pw'; git push -q`);
    const expectApplied = async (moment) => {
      await machine.sh('rm -f /srv/out/motd');
      const { output } = await admin.next('run --wait', moment);
      expect(await machine.read('/srv/out/motd'), `${moment.label}\n${output}`).toBe(admin.value());
    };
    soak(`with ${name}, ${promise}`, rounds, async () => {
      await site.configure({ certname: 'node1', nodes: LIST, branch: 'master', 'check-in': STORE, puppet });
      await admin.begin(FILES);
      const { key } = (await machine.papply('nodes key --json')).json;
      await admin.sh(`papply nodes accept node1 --key ${key} --yes; papply secret set pw --group all`);
      await publish();
      await expectApplied({ label: 'before any kill' });
      return open({ kill: admin.killer(), publish, expectApplied });
    });
  }
}
