// The example module's script around the ops host's jobs.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonText } from '../../src/system/text/json.js';
import { Site } from '../support/promotion-site.js';
import { BROKEN } from '../support/quick.js';

test('a blocked promotion and a machine with a problem are one warning each, and only a fault fails the job', async () => {
  const site = new Site();
  site.write('job.sh', readFileSync('examples/papply/files/ops/job.sh', 'utf8'));
  site.write('variables', '');
  const judged = ({ stdout, code }: { stdout: string; code: number }): object => {
    const command = ['./job.sh', 'judging', 'sh', '-c', `cat; exit ${code}`];
    return spawnSync('sh', command, { cwd: site.home, input: stdout, encoding: 'utf8' });
  };
  site.configure({ branch: 'canary', 'check-in': site.store });
  site.push('canary', BROKEN);
  await site.run();
  expect(judged(await site.promote('--json'))).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^<4>canary to production is blocked: \w.*\n$/),
  });

  const problems = [{ node: 'web1', kind: 'compile', message: 'No class "shop".\nAt line 3.', hint: null }];
  expect(judged({ stdout: jsonText({ problems, exitCode: 1 }), code: 1 })).toMatchObject({
    status: 0,
    stdout: '<4>web1 has a problem (compile): No class "shop". At line 3.\n',
  });

  site.stopGit();
  expect(judged(await site.promote('--json'))).toMatchObject({ status: 1, stdout: '' });
});
