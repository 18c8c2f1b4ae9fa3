import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../support/scratch.js';

const results = (numPassedTests, more = {}) =>
  JSON.stringify({ numPassedTests, numFailedTests: 0, numPendingTests: 0, testResults: [], ...more });
const BROKEN_SET_UP = { numPendingTests: 2, testResults: [{ status: 'failed', assertionResults: [] }] };

test.each([
  ['adds up the runs', [results(2), results(3)], '5 passed, 0 failed', 0],
  ['fails with a test', [results(2), results(3, { numFailedTests: 1 })], '5 passed, 1 failed', 1],
  ['counts a file whose set-up failed', [results(2, BROKEN_SET_UP)], '2 passed, 1 failed, 2 skipped', 1],
  ['counts a run that left no results', [results(2), ''], '2 passed, 1 failed', 1],
  ['fails when no test ran', [results(0)], '0 passed, 0 failed', 1],
])('the closing line %s', (_, runs, line, status) => {
  const dir = scratchDir();
  const paths = runs.map((text, index) => {
    writeFileSync(join(dir, `${index}.json`), text);
    return join(dir, `${index}.json`);
  });
  const counted = spawnSync(process.execPath, ['scripts/count-tests.mjs', ...paths], { encoding: 'utf8' });
  expect(counted).toMatchObject({ stdout: `${line}\n`, status });
});
