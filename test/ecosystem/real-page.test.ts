// The fleet page of machines that really ran Puppet, with a real node list and a real promotion.
import { expect, onTestFinished, test } from 'vitest';
import { openBrowser, openTab, shownOn } from '../support/browser.js';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();
const [STORE, PAGE, PROMOTION] = ['/srv/out/store', '/srv/out/fleet.html', '/srv/out/promotion.json'];

const code = (text, onDb = '') => ({
  ...motd(text, `include "role::\${$trusted['certname'].regsubst('\\d', '')}"`),
  'modules/role/manifests/web.pp': 'class role::web {}',
  'modules/role/manifests/db.pp': `class role::db { ${onDb} }`,
});

/** One run of the machine that has this name. Each has a state and a key of its own. */
async function runAs(certname, branch) {
  const own = { certname, 'state-dir': `/var/lib/papply-${certname}`, 'key-file': `/etc/papply/${certname}.key` };
  await site.configure({ ...own, branch, nodes: 'papply-nodes', 'check-in': STORE });
  await machine.try('rm -f /srv/out/motd; papply run');
}

test('it shows their systems, roles, facts, authors and promotion, and its command accepts the one that waits', async () => {
  await machine.sh(`mkdir ${STORE}`);
  await site.push('production', code('old', "exec { 'migrate': command => '/bin/false' }"));
  const tip = await site.push('canary', code('new'), {
    message: 'Greet anew',
    commitArgs: "--author 'Zoë <z@example.test>'",
  });
  await site.git("papply nodes init --group all='*' --yes");
  await runAs('web1', 'canary');
  await machine.sh('touch /run/reboot-required');
  await runAs('db1', 'production');
  await machine.sh('rm /run/reboot-required');
  await site.git(`papply nodes accept --all --from ${STORE} --yes`);
  await runAs('web2', 'production');
  const publish = (soak) =>
    site.git(`papply promote canary production --from ${STORE} --soak ${soak} --status-file ${PROMOTION} || true
      papply fleet status --from ${STORE} --html ${PAGE} --promotion ${PROMOTION}`);
  await publish('1h');

  const browser = await openBrowser(machine);
  onTestFinished(() => browser.close());
  const { page } = await openTab(browser, `file://${PAGE}#open=web1`);
  const [system, kernel] = await Promise.all(
    ['echo $(facter os.name) $(facter os.release.major)', 'uname -r'].map((each) => machine.sh(each)),
  );
  const like = (pattern) => expect.stringMatching(pattern);
  expect(await shownOn(page)).toMatchObject({
    headline: '2 of 3 machines need attention',
    counts: { fine: 1, failing: 1, unverified: 1 },
    promotions: [
      like(
        `^canary → production Waiting .* ${tip.slice(0, 7)} Greet anew It has not yet passed on web1.* Soaking: web1 \\(0s of 1h\\) 4 notes$`,
      ),
    ],
    waiting: like(`^1 machine web2 .* papply nodes accept web2$`),
    causes: ['Exec[migrate] failed 1 machine db1'],
    rows: [
      like(`^web2 Unverified web ${system} production .* It is not accepted on the node list$`),
      like(`^db1 Failing db ${system} reboot due production .* Exec\\[migrate\\] failed$`),
      like(`^web1 Fine web ${system} canary ${tip.slice(0, 7)} .* Greet anew$`),
    ],
  });
  const detail = (await page.innerText('tr.detail')).replace(/\s+/g, ' ');
  expect(detail).toContain(`kernelrelease ${kernel}`);
  expect(detail).toContain('Greet anew, by Zoë File[/srv/out/motd]');

  await site.git(`${await page.innerText('#accept')} --from ${STORE} --yes`);
  await publish('0');
  await page.reload();
  expect(await shownOn(page)).toMatchObject({
    headline: '1 of 3 machines needs attention',
    promotions: [like('^canary → production Promoted .* It has been good on 1 machine')],
    waiting: undefined,
  });
});
