import { expect, test } from 'vitest';
import { groupPlans, planJob } from '../../../../src/operator/fleet/jobs/plan.js';
import { configWith, pretendHost, ran, statusOn, visit } from '../../../support/pretend-host.js';

const change = (resource, to) => ({ resource, property: 'ensure', status: 'noop', message: '', from: 'absent', to });

test('200 machines read as three groups, whatever the order of their changes', () => {
  const [a, b, other] = [change('File[a]', 'file'), change('File[b]', 'file'), change('File[b]', 'link')];
  const plans = [[a, b], [b, a], [a, other], []];
  const results = Array.from({ length: 200 }, (_, index) => ({
    host: `web${index}`,
    run: { resources: {}, changes: plans[index % 4], refreshes: [] },
  }));

  const groups = groupPlans([{ host: 'dead', run: null }, ...results]);

  expect(groups.map(({ hosts, changes }) => [hosts.length, changes])).toEqual([
    [100, [a, b]],
    [50, [a, other]],
    [50, []],
  ]);
});

test('hosts with the same changes are apart if only some would restart a service', () => {
  const planned = (host, ...refreshes) => ({
    host,
    run: { resources: {}, changes: [change('File[a]', 'file')], refreshes },
  });
  const restart = (...triggers) => ({ resource: 'Service[db]', triggers });

  const groups = groupPlans([planned('a'), planned('b', restart('x', 'y')), planned('c', restart('y', 'x'))]);

  expect(groups).toMatchObject([
    { hosts: ['b', 'c'], refreshes: [restart('x', 'y')] },
    { hosts: ['a'], refreshes: [] },
  ]);
});

test('a host that saw a later push plans again, on the commit of the first to ask the server', async () => {
  const host = (tip, offline = false) =>
    pretendHost({
      status: statusOn(tip),
      config: configWith({ offline }),
      plan: (args) =>
        ran(args.find((arg) => arg.startsWith('--ref='))?.slice(6) ?? tip, 10, { tipCommit: offline ? null : tip }),
    });
  const job = planJob({ branch: 'master', wait: 1 }, false);

  const results = await Promise.all([job(host('0000', true)), job(host('aaaa')), job(host('bbbb'))]);

  expect(results.map(({ run }) => run.wantedCommit)).toEqual(['0000', 'aaaa', 'aaaa']);
  expect(results[0].notes).toEqual([expect.stringContaining('offline, so it used 0000')]);
});

test("a plan of another branch says how to keep the host's $environment", async () => {
  const answers = {
    status: statusOn('a'),
    plan: ran('b', 10, { outcome: 'pending', environment: 'canary', tipCommit: 'b' }),
  };
  const notesFor = async (request) => (await visit(planJob({ ...request, wait: 0 }, false), answers)).notes;
  expect(await notesFor({ branch: 'canary' })).toEqual([expect.stringMatching(/add: --environment production$/)]);
  expect(await notesFor({ branch: 'canary', environment: 'canary' })).toBeUndefined();
});
