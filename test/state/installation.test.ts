import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { noteInstallation, readInstallation } from '../../src/state/installation.js';
import { pathsIn } from '../../src/state/paths.js';
import { secondsSince } from '../../src/system/time/duration.js';
import { uptimeNow } from '../../src/system/time/uptime.js';
import { scratchDir } from '../support/scratch.js';

const newPaths = (stateDir = scratchDir()) => pathsIn({ stateDir, runDir: scratchDir() });

test('an installation keeps its id, and a first boot with a wrong clock does not date its start', () => {
  const paths = newPaths();
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(0);
  const first = noteInstallation(paths, 'web1');
  vi.useRealTimers();

  const later = noteInstallation(paths, 'web1');

  expect(later.id).toBe(first.id);
  expect(secondsSince(later.since)).toBeLessThan(60);
  expect(noteInstallation(newPaths(), 'web1').id).not.toBe(first.id);
});

test('its age outlasts a reboot, but not a new certname', () => {
  const paths = newPaths();
  noteInstallation(paths, 'web1');
  const saved = JSON.parse(readFileSync(paths.installation, 'utf8'));
  writeFileSync(
    paths.installation,
    JSON.stringify({ ...saved, age: 9000, uptime: { boot: 'before', seconds: 5, clock: 0 } }),
  );

  expect(secondsSince(noteInstallation(paths, 'web1').since) - uptimeNow().seconds).toBeCloseTo(9000, -2);
  expect(secondsSince(noteInstallation(paths, 'web2').since)).toBeLessThan(60);
});

test('there is none until it is saved', () => {
  const paths = newPaths();

  expect([readInstallation(paths, 'web1'), readdirSync(paths.stateDir)]).toEqual([undefined, []]);
  writeFileSync(join(paths.stateDir, 'file'), '');
  expect(noteInstallation(newPaths(join(paths.stateDir, 'file')), 'web1')).toBeUndefined();
});
