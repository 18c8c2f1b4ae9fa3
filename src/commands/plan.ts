import { Flags } from '@oclif/core';
import { plan, planNotice } from '../agent/plan.js';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { overruleFlag, SOURCE_KEYS, settingFlags } from '../cli/flags.js';
import { folderFlags, noteUncommitted, optionsWithFolder } from '../cli/folder.js';
import { failedAtOnce, type RunRecord } from '../contract/run-record.js';
import { MAX_WAIT } from '../settings/schema.js';
import type { Failure } from '../system/failure.js';
import { plainIo } from '../ui/plain-io.js';
import { planText, withoutDiffs } from '../ui/plan.js';
import { withProgress } from '../ui/progress.js';
import { briefError } from '../ui/run.js';
import { printError } from '../ui/terminal.js';

export default class Plan extends PapplyCommand {
  static override summary = 'Show what a run would change, with diffs';
  static override description =
    "It leaves the agent's state alone, but runs the branch's code as root: it is not a sandbox.";
  static override usage = 'plan [FLAGS] [-- PUPPET-ARGUMENTS]';
  static override examples = [
    'papply plan',
    'papply plan --dir .',
    'papply plan --branch canary',
    'papply plan --json --diff',
  ];
  static override flags = {
    ...settingFlags([
      ...SOURCE_KEYS,
      'tags',
      'skipTags',
      'fact',
      'timeout',
      'detailedExitcodes',
      'puppetdb',
      'storeconfigs',
      'reportUrl',
    ]),
    ...jsonFlag,
    ...folderFlags,
    diff: Flags.boolean({ summary: 'Include diffs, which can contain secrets, in --json' }),
    'ignore-pin': overruleFlag('Plan as if the machine were not pinned'),
  };
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Plan);
    const resolved = this.resolveStrictly(flags);
    const { settings } = resolved;
    const wait = 'wait' in flags ? settings.wait : MAX_WAIT;
    const options = await optionsWithFolder(resolved, flags, { wait, ignorePin: flags['ignore-pin'] });
    const record = await withProgress(
      { ...settings, logdest: 'console', json: true },
      async (io) => {
        await noteUncommitted(resolved, io);
        return plan(options, io);
      },
      ({ error }) => error !== null,
    );
    if (this.json || record.resources) this.report(flags.diff ? record : withoutDiffs(record), () => planText(record));
    const notice = planNotice(record, options);
    if (notice && !settings.quiet) plainIo.emit('notice', notice);
    const error = briefError(record);
    if (error) printError(error);
    process.exitCode = record.exitCode;
  }

  protected override failureJson(failure: Failure): RunRecord {
    return failedAtOnce(failure);
  }
}
