// Exports, where a window, a promotion, a classifier or a pool decides what a machine runs.
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { STORE, useSeveral } from '../support/exports.js';

const { site, machine, admin, papply, configure, add, run, update } = useSeveral();
const LONG = { timeout: 400_000 };

const shop = (parameter = 'port', more = {}) => ({
  'manifests/site.pp': `define member($${parameter}) { file { "/srv/out/member-\${title}": content => $${parameter} } }
    class web($port = $facts['port']) { @@member { $trusted['certname']: ${parameter} => "\${port} in \${environment}" } }
    class lb { Member <<| |>> }
    if $facts['role'] { include $facts['role'] }`,
  ...more,
});
const runAll = (names) => pMap(names.split(' '), (name) => run(name), { concurrency: 1 });
const member = (name) => machine.read(`/srv/out/member-${name}`);
const promote = (flags = '') => admin.try(`promote canary master --from ${STORE} --soak 0 ${flags}`);
/** A window that is three days off. */
const CLOSED = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'][(new Date().getUTCDay() + 3) % 7];

test('a collector that a window or a pin holds back gets only the exports that its code can take', LONG, async () => {
  const canary = (port) => configure('web1', { fact: { role: 'web', port }, branch: 'canary', environment: 'master' });
  const collector = (window?) => configure('lb1', { fact: { role: 'lb' }, window });
  await site.push('master', shop());
  await site.git(`git push -q origin HEAD:refs/heads/canary
    touch hotfix; git add hotfix; git commit -qm Hotfix; git push -q origin HEAD:master; git reset -q --hard HEAD~`);
  await add({ web1: {}, lb1: {} });
  await Promise.all([canary('80'), collector(CLOSED)]);
  await runAll('web1 lb1');
  await update();

  // The merge that promote asks for takes the collector's commit off the branch's first parents.
  await site.push('canary', shop('port', { README: '' }));
  await site.git('git fetch -q; git merge -q --no-edit origin/master; git push -q origin HEAD:canary');
  await canary('81');
  await run('web1');
  expect(await promote(`--facts ${STORE}/lb1.facts`)).toContain('exit 0');
  expect((await update()).problems).toEqual([]);
  expect(await run('lb1', '--if-changed')).toMatchObject({ heldBack: 'window', subject: 'Hotfix', error: null });
  expect(await member('web1')).toBe('81 in master');

  await site.push('canary', shop('listen'));
  await canary('82');
  await run('web1');
  expect(await promote()).toContain('exit 0');
  expect((await update()).problems).toMatchObject([{ node: 'web1', kind: 'breaks' }]);
  expect(await run('lb1')).toMatchObject({ heldBack: 'window', error: null });

  await collector('00:00-24:00');
  await papply('lb1', 'pin --current');
  expect((await run('lb1')).error).toBeNull();
  expect((await update()).problems).toMatchObject([{ node: 'web1', kind: 'breaks' }]);
  // A pinned collector that has been off for days holds nothing up.
  const later = 'FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 faketime -f +2d';
  const dryRun = await site.git(`${later} papply nodes update --from ${STORE} --dry-run --json`);
  expect(JSON.parse(dryRun)).toMatchObject({ problems: [], changed: true });

  // The new code takes none of the old exports, so they follow once the collector has tried it.
  await papply('lb1', 'unpin');
  expect(await run('lb1')).toMatchObject({ error: { stage: 'compile' }, resources: { failed: 0 } });
  expect((await update()).problems).toEqual([]);
  expect((await run('lb1')).error).toBeNull();
  expect(await member('web1')).toBe('82 in master');
});

test(
  'an update takes no commit from inside a merged branch, none that began there, and none that a merge threw out',
  LONG,
  async () => {
    await site.push('master', shop());
    const [inside, onTop, thrownOut] = (
      await site.git(`commit() { git commit -q --allow-empty -m $1; git rev-parse HEAD; }
      git switch -qc first; commit Inside; git switch -qc second; commit OnTop
      git switch -q first; commit Last >/dev/null; git switch -q master
      for name in first second; do git merge -q --no-ff --no-edit $name; done
      git switch -qc third; touch unwanted; git add unwanted; commit ThrownOut; git switch -q master
      git merge -q --no-ff --no-edit -s ours third >/dev/null; git push -q origin master`)
    ).split('\n');
    await add({ web1: {}, web2: {}, web3: {} });
    await Promise.all([inside, onTop, thrownOut].map((ref, index) => configure(`web${index + 1}`, { ref })));
    await runAll('web1 web2 web3');
    const refused = { kind: 'code', message: expect.stringContaining('not a commit of the branch master') };
    expect((await update()).problems).toMatchObject([refused, refused, refused]);
  },
);

test('an update asks the classifier of the branch that the machine asks, wherever that sends it', LONG, async () => {
  const classifier = (port) => ({
    'bin/enc': `#!/bin/sh
      case $1 in web1) echo '{environment: canary, classes: {web: {port: ${port}}}}' ;; *) echo 'classes: [lb]' ;; esac`,
  });
  await site.push('canary', shop('port', classifier(80)));
  await site.push('master', shop('port', classifier(81)));
  await add({ web1: {}, lb1: {} }, { enc: 'bin/enc' });
  await runAll('web1 lb1');
  expect(await admin.try(`nodes update --from ${STORE} --enc bin/enc`)).toMatch(/^(?!.*Warning).*exit 0/s);
  await run('lb1');
  expect(await member('web1')).toBe('81 in canary');

  expect(await admin.try(`diff HEAD~ HEAD --facts ${STORE}/lb1.facts`)).toMatch(/lb1 has a classifier.*--enc.*exit 1/s);
  await admin.nodes('policy branches canary --yes');
  expect((await update('--enc bin/enc')).problems).toContainEqual(
    expect.objectContaining({ node: 'web1', message: expect.stringContaining('Its classifier comes from master') }),
  );
});

test('the run and the diff each say that a pool exports in vain', LONG, async () => {
  await site.push('master', shop());
  await add({ lb1: { role: 'lb' } });
  await admin.nodes("pool workers 'worker-*' --group all --key-file /srv/out/pool.key --yes");
  await configure('worker-1', { fact: { role: 'web' }, 'key-file': '/srv/out/pool.key' });
  const [worker, collector] = [await papply('worker-1', 'run'), await papply('lb1', 'run')];
  expect(worker.stderr).toContain('This machine is in a pool, so no other collects what it exports: Member.');
  expect(collector.stderr).not.toContain('pool');
  await update();
  const { gaps } = JSON.parse(await admin.papply(`diff HEAD HEAD --from ${STORE} --json`));
  expect(gaps).toContainEqual({ nodes: ['worker-1'], message: expect.stringContaining('a machine of a pool') });
});
