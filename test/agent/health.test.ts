import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findChecks, runChecks } from '../../src/agent/health/checks.js';
import { leftovers } from '../../src/agent/health/leftovers.js';
import { withoutDetails } from '../../src/contract/health.js';
import { processInfo } from '../../src/system/process/table.js';
import { scratchDir } from '../support/scratch.js';

const { signal } = new AbortController();
const checksOf = (dir, ...healthCheck) => findChecks({ healthCheck, healthDir: join(dir, 'health.d') }, dir);

test('a check is tried again until it passes, one that hangs is stopped, and only the end of a flood is kept', async () => {
  const dir = scratchDir();
  const late = checksOf(dir, 'test -e once || { touch once; false; }');
  expect(await runChecks(late, 30, signal)).toMatchObject([{ ok: true }]);

  const [lines] = checksOf(dir, 'false\ntrue');
  expect(await lines.attempt(30, signal)).toMatchObject({ ok: false });

  const [hangs, floods] = checksOf(dir, 'echo waiting; sleep 600', 'seq 1000000; exit 3');
  expect(await hangs.attempt(1, signal)).toMatchObject({ ok: false, output: 'waiting\nIt was stopped after 1s.' });
  expect((await floods.attempt(30, signal)).output).toMatch(/^999995\n.*\n1000000$/s);
});

test('what a check leaves in the background is stopped, even in a session of its own', async () => {
  const dir = scratchDir();
  const [check] = checksOf(dir, 'sleep 600 & echo $! >pids; setsid sleep 600 & echo $! >>pids');
  expect(await check.attempt(30, signal)).toMatchObject({ ok: true });
  const pids = readFileSync(join(dir, 'pids'), 'utf8').trim().split('\n');
  expect(pids.map((pid) => processInfo(Number(pid)))).toEqual([undefined, undefined]);
});

test('of health.d, executables count, and one that others could change fails without being run', async () => {
  const dir = scratchDir();
  mkdirSync(join(dir, 'health.d'), 0o755);
  const modes = { "it's fine": 0o755, open: 0o777, notes: 0o644, 'old~': 0o755, 'web.dpkg-old': 0o755 };
  for (const [name, mode] of Object.entries(modes)) {
    writeFileSync(join(dir, 'health.d', name), '#!/bin/sh\ntest -d health.d');
    chmodSync(join(dir, 'health.d', name), mode);
  }
  symlinkSync('/nowhere', join(dir, 'health.d/gone'));
  expect(await runChecks(checksOf(dir), 30, signal)).toMatchObject([
    { name: 'gone', ok: false, missing: true },
    { name: "it's fine", ok: true },
    { name: 'open', ok: false, output: expect.stringContaining('writable by other users') },
  ]);
});

test('a password in a URL stays out of the name of a check', () => {
  const [{ name }] = checksOf(scratchDir(), 'curl -f https://probe:secret@shop.example.test/');
  expect(name).toBe('curl -f https://probe:***@shop.example.test/');
});

test('other users see neither the arguments nor the output of a check', () => {
  const names = ['nginx', 'mysqladmin -psecret ping', 'TOKEN=secret bin/check', '! test -e secret'];
  const { checks } = withoutDetails({
    ok: false,
    checks: names.map((name) => ({ name, ok: false, output: 'secret' })),
  });
  expect(checks.map(({ name, output }) => name + output)).toEqual(['nginx', 'mysqladmin …', 'TOKEN …', '! test …']);
});

test('what the way back did not change again is left over, by property, unless it was only drift', () => {
  const run = (changes, refreshes = []) => ({
    changes: changes.map((each) => ({
      resource: each.split('/')[0],
      property: each.split('/')[1],
      status: 'success',
      corrective: each.endsWith('/drift'),
    })),
    refreshes: refreshes.map((resource) => ({ resource })),
  });
  const bad = run(
    ['conf/content', 'key/mode', 'key/content', 'new/ensure', 'motd/content/drift'],
    ['service', 'migrate'],
  );
  expect(leftovers([bad], run(['conf/content', 'key/content'], ['service']))).toEqual(['key', 'new', 'migrate']);
});
