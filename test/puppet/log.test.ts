import { expect, onTestFinished, test, vi } from 'vitest';
import { PuppetLog } from '../../src/puppet/log.js';

function logOf(text, options = {}) {
  const shown = [];
  const log = new PuppetLog((kind, line) => kind !== 'debug' && shown.push(line), options);
  for (const line of text.split('\n')) log.add(line);
  return { log, shown };
}

const CAUSE = 'Systemd start for web failed!\njournalctl log for web:\nno port';
const FAILED = `Error: /Stage[main]/Web/Service[web]/ensure: change from 'stopped' to 'running' failed: ${CAUSE}`;
const REFRESH = `Error: /Stage[main]/Web/Service[web]: Failed to call refresh: ${CAUSE}`;
const TRACED = `Error: ${CAUSE}\n/usr/lib/ruby/puppet/provider.rb:1:in \`start'\n${FAILED}`;
const UNRELATED = `Error: Facter: odd\nWarning: So\nError: No provider\n${FAILED}\nNotice: Applied`;

test.each([
  ['a change that fails', `Error: ${CAUSE}\n${FAILED}`, FAILED],
  ['a refresh that fails', `${REFRESH}\nError: /Stage[main]/Web/Service[web]: ${CAUSE}`, REFRESH],
  ['a backtrace that was asked for', TRACED, TRACED],
  ['errors that differ, in their order', UNRELATED, UNRELATED],
])('%s is shown once, and at once', (_, printed, expected) => {
  expect(logOf(printed).shown.join('\n')).toBe(expected);
});

test('the last errors are left out only if the caller tells of them', () => {
  const printed = 'Error: Facter: odd\nError: Found 1 dependency cycle:\n(A => B)';
  const { log, shown } = logOf(printed);
  expect(log.errors).toEqual(['Facter: odd', 'Found 1 dependency cycle:\n(A => B)']);
  log.end(log.errors.slice(1));
  expect(shown).toEqual(['Error: Facter: odd']);

  const untold = logOf(printed);
  untold.log.end();
  expect(untold.shown.join('\n')).toBe(printed);
});

test('an error is not kept back for long, nor beyond a size', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { shown } = logOf('Error: Could not prefetch');
  vi.advanceTimersByTime(10_000);
  expect(shown).toEqual(['Error: Could not prefetch']);
  expect(logOf(`Error: Long${'\nline'.repeat(5000)}`, { holdsAll: true }).shown).toHaveLength(5001);
});
