import { expect } from 'vitest';
import { CHECKOUT, soakWithSecret, useAdmin } from '../support/soak-admin.js';

const scene = useAdmin();
const { machine, admin } = scene;
const EDITING = '/srv/out/editing';
/** As vim does, it keeps a copy beside the file, which others could read. */
const EDITOR = `#!/bin/sh
cp "$1" "$1.swp"; chmod 644 "$1.swp"; touch ${EDITING}
sleep 0.3; echo "$VALUE" >"$1"
`;
const WHOLE = /^# Kept\nfirst: 1\npw: ENC\[AGE,all\.1,[\w+/=]+\]\nlast: 2\n$/;

soakWithSecret(
  scene,
  'a killed change of a secret leaves the old value or the new, and no plaintext',
  async ({ kill, publish, expectApplied }) => {
    await machine.write('/srv/out/editor', EDITOR, '755');
    const hiera = () => machine.read(`${CHECKOUT}/data/secrets.yaml`);

    const changing = (command, options?) => async (moment) => {
      const before = await hiera();
      const value = admin.newValue();
      const died = await kill(command, command, moment, options);
      const left = await hiera();
      expect(left, moment.label).toMatch(WHOLE);
      if (left !== before) expect((await admin.next('secret get pw', moment)).stdout.trim(), moment.label).toBe(value);
      // This keeps a lock young for longer than the next command is given, so it cannot be waited out.
      await admin.sh("find . -name '*papply-lock*' -exec touch -d '28 seconds' {} +");
      admin.newValue();
      await admin.next(command, moment);
      expect(await admin.sh('git status --porcelain --ignored'), moment.label).toBe('M data/secrets.yaml');
      await admin.expectNothingLeft(moment);
      await publish();
      await expectApplied(moment);
      return died;
    };
    return { 'secret set': changing('secret set pw'), 'secret edit': changing('secret edit pw', { late: EDITING }) };
  },
);
