import { expect } from 'vitest';
import { ORIGIN } from '../support/secrets.js';
import { IDENTITY, KEY, LIST, PUSHING, STORE, soakWithSecret, useAdmin } from '../support/soak-admin.js';

const scene = useAdmin();
const { site, machine, admin } = scene;

soakWithSecret(
  scene,
  'kills lose no key, no secret and no part of the node list',
  ({ kill, publish, expectApplied }) => {
    let [lists, keys] = [0, 0];

    /** The copy of the group's key that the list has for `reader` opens with the key in `file`. */
    async function expectGroupKey(branch, reader, file, { label }) {
      const opened = await admin.onServer(
        `show ${branch}:groups/all/${reader}.age | age -d -i ${file} | age-keygen -y`,
      );
      expect(opened, label).toBe(await admin.onServer(`show ${branch}:groups/all/public | tail -1`));
    }

    /** Another admin begins a list of their own. */
    async function init(moment) {
      const [branch, identity] = [`list-${++lists}`, '/srv/out/ann/identity'];
      const command = `nodes init --group all='*' --admin ann --nodes ${branch} --identity ${identity} --yes`;
      const died = await kill('init', command, moment, { late: PUSHING });
      const left = await admin.keyIn(identity, moment);
      // It refuses if the killed one's push went through.
      await admin.next(command, moment, [0, 1]);
      expect(await admin.keyIn(identity, moment), moment.label).toContain(left);
      await admin.expectOneCommit('', moment, branch);
      await expectGroupKey(branch, 'admins/ann', identity, moment);
      await admin.expectNothingLeft(moment);
      await machine.sh(`rm -r /srv/out/ann ${ORIGIN}/refs/heads/${branch}`);
      return died;
    }

    /** The machine is installed anew. It makes a key, by a run or when asked, and waits to be accepted. */
    async function makeKey(moment) {
      await machine.sh(`rm ${KEY}`);
      const command = keys++ % 3 === 2 ? 'run' : 'nodes key';
      const died = await kill(`key by ${command}`, command, moment);
      const left = await admin.keyIn(KEY, moment);
      await admin.next('run --wait', moment, [1]);
      const key = await admin.keyIn(KEY, moment);
      expect(key, moment.label).toMatch(new RegExp(`^${left || 'age1'}`));
      expect(await machine.read('/srv/out/motd'), moment.label).toBe(admin.value());
      await admin.expectNothingLeft(moment);
      return died;
    }

    /** Its new key replaces the old one, so the group gets a new key too. The secret is for an older one. */
    async function accept(moment) {
      // The last round's command may have lived, and left no key waiting.
      if ((await admin.onServer(`show ${LIST}:nodes/node1.json`)).includes(await admin.keyIn(KEY, moment)))
        await machine.try(`rm ${KEY}; papply run --wait`);
      const before = await admin.tip();
      const command = `nodes accept node1 --replace --from ${STORE} --yes`;
      const died = await kill('accept', command, moment, { late: PUSHING });
      // It refuses if the killed one's push went through.
      await admin.next(command, moment, [0, 1]);
      await admin.expectOneCommit(before, moment);
      await expectGroupKey(LIST, 'node1', KEY, moment);
      await expectGroupKey(LIST, 'admins/root', IDENTITY, moment);
      await admin.expectNothingLeft(moment);
      await expectApplied(moment);
      return died;
    }

    /** A run fetches a list with a new key for the group, and a commit whose secret needs that. Then git goes down. */
    async function fetchList(moment) {
      const values = [admin.value(), admin.newValue()];
      const key = await admin.keyIn(KEY, moment);
      await admin.sh('papply nodes rekey all --yes </dev/null; papply secret set pw');
      await publish();
      const died = await kill('run', 'run', moment);
      await site.stopGit();
      const { json } = await machine.papply('run --wait --json');
      await site.startGit();
      expect(json, moment.label).toMatchObject({ resources: { failed: 0 } });
      expect(values, moment.label).toContain(await machine.read('/srv/out/motd'));
      await expectApplied(moment);
      expect(await admin.keyIn(KEY, moment), moment.label).toBe(key);
      await admin.expectNothingLeft(moment);
      return died;
    }

    return { 'nodes init': init, "a machine's key": makeKey, 'nodes accept': accept, 'run with a new list': fetchList };
  },
);
