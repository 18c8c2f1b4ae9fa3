import { expect, test } from 'vitest';
import { encrypted, HIERA, KEYS } from '../support/eyaml.js';
import { useSite } from '../support/site.js';

const { site, machine } = useSite();

test("doctor passes a machine that needs no key, and fails one whose key is another role's", async () => {
  await machine.sh(`mkdir -p /etc/eyaml; rm -f /etc/eyaml/*; eyaml createkeys ${KEYS} 2>/dev/null`);
  await site.push('master', {
    'hiera.yaml': HIERA.replace('secrets.eyaml', '"%{facts.role}.eyaml"'),
    'data/db.eyaml': `password: ${await encrypted(machine, 'secret')}`,
    'manifests/site.pp': "$password = lookup('password', undef, undef, 'none')",
  });
  const findings = async (role) => {
    await site.configure({ fact: { role } });
    const { json } = await machine.papply('doctor --json');
    return json.findings.filter(({ check }) => check === 'eyaml').map((each) => `${each.result}: ${each.message}`);
  };
  await machine.sh('rm /etc/eyaml/*');
  expect(await findings('web')).toEqual(
    [/^ok/, /^ok: .*lacks.*needs no secret/, /^ok/].map((each) => expect.stringMatching(each)),
  );
  await machine.sh(`eyaml createkeys ${KEYS} 2>/dev/null`);
  expect((await findings('db')).at(-1)).toMatch(/^failed: A secret cannot be decrypted: .* password in data\/db.eyaml/);
});
