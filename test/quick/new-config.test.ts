import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

// ecosystem/packages.test.ts has the commit that also installs a papply which knows the setting.
test('auto-rollback rejects a commit that writes a setting which the installed papply does not know', async () => {
  const machine = new QuickMachine({ branch: 'master', 'health-wait': 0, 'auto-rollback': true });
  const working = machine.read(machine.configFile);
  const writing = (text, more) => says(text, { files: { '.config/papply/config.yaml': working + more } });
  const good = machine.push('master', writing('good', ''));
  await machine.run();
  const typo = machine.push('master', writing('typo', 'brnach: master'));
  expect(await machine.run()).toMatchObject({
    rolledBack: { from: typo, to: good },
    heldBack: 'rejected',
    error: { message: expect.stringContaining('there is no setting "brnach"') },
  });
});
