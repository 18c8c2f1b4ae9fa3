import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useFleet } from '../support/fleet.js';
import { FIXTURES, freeze, frozen } from '../support/freeze.js';
import { describeInterface } from '../support/interface.js';
import { livedInSite } from '../support/lived-in.js';
import { expectItToOpenWhole } from '../support/opens-whole.js';

const fleet = useFleet();
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const releases = readdirSync(FIXTURES);
const LONG = { timeout: 900_000 };

async function checkedInterface() {
  const now = await describeInterface(fleet);
  const promised = releases.flatMap((release) => String(frozen(release)['interface.txt']).trim().split('\n'));
  expect(promised.length).toBeGreaterThan(500);
  expect(promised.filter((line) => !now.has(line))).toEqual([]);
  return `${[...now].sort().join('\n')}\n`;
}

async function checkedSite() {
  const files = await livedInSite(fleet.site);
  await expectItToOpenWhole(fleet.site, files);
  return files;
}

if (process.env.FREEZE) {
  test('this version is stored as a release', LONG, async () => {
    await freeze(`${FIXTURES}/${version}`, async () => ({
      'interface.txt': await checkedInterface(),
      ...(await checkedSite()),
    }));
    expect(readdirSync(FIXTURES)).toContain(version);
  });
} else {
  test(
    'every command, flag, setting, exit code and JSON field of every release is still there',
    LONG,
    checkedInterface,
  );
  // Once it is frozen, e2e/promises.test.ts opens it.
  if (!releases.includes(version)) test('what this version would freeze opens whole', LONG, checkedSite);
}
