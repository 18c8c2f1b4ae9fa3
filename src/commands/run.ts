import { Flags } from '@oclif/core';
import { announceStart, startInBackground } from '../agent/background.js';
import { run } from '../agent/run.js';
import { agentFlags, fromAgentFlags } from '../cli/agent-flags.js';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { configFailure } from '../cli/config-failure.js';
import { settingFlags } from '../cli/flags.js';
import { folderFlags, noteUncommitted, withFolderFlags } from '../cli/folder.js';
import { runOptions } from '../cli/run-options.js';
import type { ReadRecord, RunRecord } from '../contract/run-record.js';
import { failedAtOnce } from '../contract/run-record.js';
import { runAtBoot } from '../provision/bootstrap/boot-run.js';
import { configFlags } from '../settings/explicit.js';
import { keysOfCommand } from '../settings/schema.js';
import { warnOfSudoOnlyFiles } from '../settings/sudo-only.js';
import type { Io } from '../system/events.js';
import type { Failure } from '../system/failure.js';
import { withProgress } from '../ui/progress.js';
import { announceEnd } from '../ui/run.js';
import { printJson } from '../ui/terminal.js';

export default class Run extends PapplyCommand {
  static override summary = 'Fetch a branch, and apply it once';
  static override usage = 'run [FLAGS] [-- PUPPET-ARGUMENTS]';
  static override examples = [
    'papply run --repo git@git.example.com:puppet.git',
    'papply run --branch canary --noop',
    'papply run --dir /vagrant',
    'papply run --tags nginx -- --show_diff',
    'papply run --quiet --if-changed',
  ];
  static override flags = {
    ...settingFlags(keysOfCommand('run')),
    ...agentFlags,
    ...jsonFlag,
    ...folderFlags,
    'ignore-disabled': Flags.boolean({ summary: 'Run although runs are disabled' }),
    'ignore-pin': Flags.boolean({ summary: 'Run as if the machine were not pinned' }),
    scheduled: Flags.boolean({ summary: "This is the machine's usual run: judge it by this, even if no-op or tagged" }),
    'at-boot': Flags.boolean({ summary: "For cron's @reboot: first wait up to 2m for the network" }),
    // For papply itself: a poll of the daemon's, and the child of --background.
    polling: Flags.boolean({ hidden: true }),
    detached: Flags.boolean({ hidden: true }),
  };
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Run);
    const agent = fromAgentFlags(flags);
    const resolved = this.resolve(agent.flags, {
      passthrough: [...agent.puppetArgs, ...this.passthrough],
      mayBeMissing: true,
    });
    const { settings } = resolved;
    const grouped = runOptions(resolved, {
      ignoreDisabled: flags['ignore-disabled'],
      ignorePin: flags['ignore-pin'],
      polling: flags.polling,
      onStart: flags.detached ? announceStart : undefined,
    });
    const options = {
      ...grouped,
      source: await withFolderFlags(grouped, flags),
      config: { ...grouped.config, scheduled: flags.scheduled, failure: configFailure(resolved) },
    };
    const work = async (io: Io): Promise<ReadRecord | undefined> => {
      if (agent.ignored.length > 0)
        io.emit('notice', `Ignored ${agent.ignored.join(', ')}: there is no Puppet server here.`);
      const start = flags['at-boot'] ? runAtBoot : run;
      // A file that is named by a flag is for this run alone.
      if (configFlags(resolved).length === 0)
        warnOfSudoOnlyFiles({ ...resolved.layers.file.values, configFile: settings.configFile }, io.emit);
      if (!flags.scheduled) await noteUncommitted(resolved, io);
      const record =
        settings.background && !flags.detached
          ? await this.detach(io, options.source.parcel?.archive)
          : await start(options, io);
      if (record) announceEnd(record, io.emit, flags.polling);
      return record;
    };
    const record = await withProgress({ ...settings, json: this.json }, work, (result) => result?.outcome === 'failed');
    if (record && this.json) printJson(record);
    process.exitCode = record?.exitCode;
  }

  /** Returns the record of a run that could not start. */
  private async detach(io: Io, input?: Buffer): Promise<ReadRecord | undefined> {
    const answer = await startInBackground(
      ['run', ...this.argv, '--json', '--detached', '--', ...this.passthrough],
      io,
      input,
    );
    if ('outcome' in answer) return answer;
    io.emit('done', `Started in the background. To follow it: papply show ${answer.id} --wait`);
    this.report(answer, () => answer.id);
    return undefined;
  }

  protected override failureJson(failure: Failure): RunRecord {
    return failedAtOnce(failure);
  }
}
