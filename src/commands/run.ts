import { Flags } from '@oclif/core';
import { announceStart } from '../agent/background.js';
import { run } from '../agent/run.js';
import { agentFlags, fromAgentFlags } from '../cli/agent-flags.js';
import { jsonFlag } from '../cli/command.js';
import { overruleFlag, settingFlags } from '../cli/flags.js';
import { folderFlags, noteUncommitted, optionsWithFolder } from '../cli/folder.js';
import { RunCommand, sharedRunFlags } from '../cli/run-command.js';
import { whoStartedRun } from '../cli/started-by.js';
import type { ReadRecord } from '../contract/run-record.js';
import { keysOfCommand } from '../settings/schema.js';
import { configFlags } from '../settings/serialise.js';
import { warnOfSudoOnlyFiles } from '../settings/sudo-only.js';
import { runAtBoot } from '../setup/bootstrap/first-runs.js';
import type { Io } from '../system/events.js';
import { withProgress } from '../ui/progress.js';
import { announceEnd } from '../ui/run.js';
import { printJson } from '../ui/terminal.js';

export default class Run extends RunCommand {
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
    ...sharedRunFlags,
    'ignore-pin': overruleFlag('Run as if the machine were not pinned'),
    'ignore-rejected': overruleFlag('Try a rejected commit again, and clear its failed service refreshes'),
    'ignore-losses': overruleFlag(
      'Start collecting exports from the node list, even if that deletes resources which it does not have',
    ),
    'ignore-window': overruleFlag('Apply a new commit outside the window'),
    scheduled: Flags.boolean({
      summary: 'Count this as a scheduled run and not a trial, whatever its flags',
      helpGroup: 'WHEN',
    }),
    'at-boot': Flags.boolean({ summary: "For cron's @reboot: first wait up to 2m for the network", helpGroup: 'WHEN' }),
    // For papply itself: a poll of the daemon's.
    polling: Flags.boolean({ hidden: true }),
  };
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Run);
    const agent = fromAgentFlags(flags);
    const more = { passthrough: [...agent.puppetArgs, ...this.passthrough], mayBeMissing: true };
    const resolved = this.resolve(agent.flags, more);
    const { settings } = resolved;
    const startedBy = whoStartedRun(flags);
    const grouped = await optionsWithFolder(resolved, flags, {
      startedBy,
      scheduled: flags.scheduled,
      ignoreDisabled: flags['ignore-disabled'],
      ignorePin: flags['ignore-pin'],
      ignoreRejected: flags['ignore-rejected'],
      ignoreLosses: flags['ignore-losses'],
      ignoreWindow: flags['ignore-window'],
      polling: flags.polling,
      onStart: flags.detached ? announceStart : undefined,
    });
    const options = { ...grouped, config: this.configFacts(resolved, agent.flags, more) };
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
          ? await this.detach(startedBy, io, options.source.archive?.bytes)
          : await start(options, io);
      if (record) announceEnd(record, io.emit, flags.polling);
      return record;
    };
    const record = await withProgress({ ...settings, json: this.json }, work, (result) => result?.outcome === 'failed');
    if (record && this.json) printJson(record);
    process.exitCode = record?.exitCode;
  }
}
