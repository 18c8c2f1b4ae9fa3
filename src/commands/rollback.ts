import { Flags } from '@oclif/core';
import { announceStart } from '../agent/background.js';
import { subjectOf } from '../agent/pin.js';
import { rollBack } from '../agent/rollback.js';
import { jsonFlag } from '../cli/command.js';
import { settingFlags, textArg } from '../cli/flags.js';
import { RunCommand, sharedRunFlags } from '../cli/run-command.js';
import { runOptions } from '../cli/run-options.js';
import { byOperator } from '../cli/started-by.js';
import { rejection } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import { type Key, keysOfCommand, MAX_WAIT } from '../settings/schema.js';
import { readLastCheckIn } from '../state/check-in.js';
import type { Io } from '../system/events.js';
import { withProgress } from '../ui/progress.js';
import { rollbackText } from '../ui/rollback.js';
import { announceEnd } from '../ui/run.js';
import { print, printJson } from '../ui/terminal.js';

/** What would make it less than a whole run of the good release, at once. */
const NOT_FOR_ROLLBACK: readonly Key[] = [
  'branch',
  'environment',
  'ref',
  'noop',
  'tags',
  'skipTags',
  'offline',
  'ifChanged',
  'fallback',
  'splay',
  'splaylimit',
  'interval',
  'window',
  'autoRollback',
];

export default class Rollback extends RunCommand {
  static override summary = 'Reject a commit, and roll back to the last good release now';
  static override description =
    'It waits for a run in progress, and needs no network if the machine has applied that commit. Later runs refuse the change until a commit reverts it, changes one of its files, or names it in a "Fixes:" line. A machine that does not have the change only records the rejection.';
  static override examples = ['papply rollback', 'papply rollback 0b6e4a1 --reason "It drops the shop\'s port"'];
  static override args = {
    commit: textArg({ description: 'The commit to reject (default: the current one)' }),
  };
  static override flags = {
    ...settingFlags(keysOfCommand('run').filter((key) => !NOT_FOR_ROLLBACK.includes(key))),
    ...jsonFlag,
    ...sharedRunFlags,
    reason: Flags.string({ summary: 'The reason, shown in the status', helpValue: 'TEXT' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Rollback);
    const resolved = this.resolve(flags);
    const { settings, origins } = resolved;
    const startedBy = flags['started-by'] ?? byOperator('rollback');
    const grouped = runOptions(resolved, {
      startedBy,
      wait: origins.wait.source === 'default' ? MAX_WAIT : settings.wait,
      ignoreDisabled: flags['ignore-disabled'],
      onStart: flags.detached ? announceStart : undefined,
    });
    const options = { ...grouped, config: this.configFacts(resolved, flags, {}) };
    const work = async (io: Io): Promise<ReadRecord | undefined> => {
      const inBackground = settings.background && !flags.detached;
      const record = await (inBackground
        ? this.detach(startedBy, io)
        : rollBack({ commit: args.commit, reason: flags.reason }, options, io));
      if (record) announceEnd(record, io.emit, record.outcome === 'skipped');
      return record;
    };
    // --quiet must not hide that the machine is still on the bad commit, or that the store still says so.
    const checkInFailed = (): boolean => Boolean(settings.checkIn && readLastCheckIn(settings.paths)?.state.error);
    const isNews = (result?: ReadRecord): boolean =>
      ['failed', 'disabled', 'busy'].includes(result?.outcome ?? '') || checkInFailed();
    const record = await withProgress({ ...settings, json: this.json }, work, isNews);
    process.exitCode = record?.exitCode;
    const rejected = record && 'rejected' in record ? rejection.parse(record.rejected) : undefined;
    if (record && this.json) printJson(record);
    else if (record && rejected && (!settings.quiet || isNews(record)))
      print(rollbackText(record, rejected, subjectOf(rejected.commit, settings.paths), checkInFailed()));
  }
}
