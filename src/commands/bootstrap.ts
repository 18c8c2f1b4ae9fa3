import { Flags } from '@oclif/core';
import { agentFlags, fromAgentFlags } from '../cli/agent-flags.js';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { durationFlag, eyamlKeyFlag, overruleFlag, packageSourceFlag, settingFlags } from '../cli/flags.js';
import { asUsual } from '../cli/folder.js';
import { runOptions } from '../cli/run-options.js';
import { byOperator } from '../cli/started-by.js';
import { lastingChoice } from '../settings/persist.js';
import { keysOfCommand } from '../settings/schema.js';
import { bootstrap, emptyResult } from '../setup/bootstrap/bootstrap.js';
import { bootstrapBesideCloudInit, isRunByCloudInit } from '../setup/bootstrap/cloud-init.js';
import { parseDelivery } from '../setup/bootstrap/eyaml-keys.js';
import { parsePackageSource } from '../setup/bootstrap/package-source.js';
import { SCHEDULE_KINDS } from '../setup/schedule/kinds.js';
import { Failure } from '../system/failure.js';
import { requireRoot } from '../system/files/ownership.js';
import { withProgress } from '../ui/progress.js';
import { announceEnd } from '../ui/run.js';
import { errorText, printJson } from '../ui/terminal.js';

export default class Bootstrap extends PapplyCommand {
  static override summary = 'Set up a new machine: install, configure, run and schedule';
  static override description =
    'Installs git, the SSH client and Puppet if they are missing, writes the config file, runs until nothing changes, and installs a schedule. Running it again changes nothing.';
  static override usage = 'bootstrap [FLAGS] [-- PUPPET-ARGUMENTS]';
  static override examples = [
    'papply bootstrap --repo git@git.example.com:puppet.git --ssh-key /root/deploy_key',
    'papply bootstrap --repo git@git.example.com:puppet.git --package-source openvox',
    'papply bootstrap --schedule cron --interval 15m',
    'papply bootstrap --repo git@git.example.com:puppet.git --no-run --schedule none',
  ];
  static override flags = {
    ...settingFlags(keysOfCommand('bootstrap')),
    ...jsonFlag,
    test: agentFlags.test,
    'ignore-disabled': overruleFlag('Run even if runs are disabled'),
    'ignore-pin': overruleFlag('Run as if the machine were not pinned'),
    install: Flags.boolean({
      summary: 'Install what is missing, with apt or dnf',
      helpLabel: '--[no-]install',
      allowNo: true,
      default: true,
    }),
    ...packageSourceFlag,
    run: Flags.boolean({
      summary: 'Apply the code; --no-run only fetches it, to test access',
      helpLabel: '--[no-]run',
      allowNo: true,
      default: true,
    }),
    ...eyamlKeyFlag,
    'max-runs': Flags.integer({ summary: 'Stop after this many runs', helpValue: 'COUNT', min: 1, default: 3 }),
    'max-wait': durationFlag({ summary: 'How long to wait for a lock, the network or a server (default: 5m)' }),
    schedule: Flags.option({
      summary: 'What starts later runs (default: the current schedule, or systemd if installed, or cron)',
      options: SCHEDULE_KINDS,
    })(),
    // For papply itself: the child of a bootstrap that cloud-init started.
    detached: Flags.boolean({ hidden: true }),
  };
  protected override readonly passesOn = true;
  protected override resultSoFar = emptyResult();

  async run(): Promise<void> {
    const { flags } = await this.parse(Bootstrap);
    if (flags.run && !flags.detached && isRunByCloudInit()) {
      const args = ['bootstrap', ...this.argv, '--detached', '--', ...this.passthrough];
      process.exitCode = await withProgress({ json: this.json }, (io) => bootstrapBesideCloudInit(args, io));
      return;
    }
    const given = this.resolve(flags, { mayBeMissing: true });
    requireRoot(given.settings);
    // What --test implies is for these runs, not for the config file.
    const agent = fromAgentFlags(flags);
    const resolved = this.resolve(agent.flags, {
      passthrough: [...agent.puppetArgs, ...this.passthrough],
      mayBeMissing: true,
    });

    const { settings } = resolved;
    const maxWait = flags['max-wait'] ?? 300;
    const grouped = runOptions(resolved, {
      startedBy: byOperator('bootstrap'),
      ignoreDisabled: flags['ignore-disabled'],
      ignorePin: flags['ignore-pin'],
      splay: false,
      ifChanged: false,
      // A run that is in progress may be the schedule's own, and is no reason to give up.
      wait: settings.wait || maxWait,
    });
    // The flags are about to be the config file's, so a classifier overrules their branch, as it will in every later run.
    const configured = settings.asked ? lastingChoice(given) : settings.configured;
    const request = { ...grouped.request, asked: undefined, configured };
    const source = asUsual(grouped.source);
    const runs = { ...grouped, source, request, config: { ...grouped.config, file: settings.configFile } };
    const eyamlKeys = (flags['eyaml-key'] ?? []).map((text) => parseDelivery(text, settings.allowHttp));
    const packageSource = parsePackageSource(flags, settings.allowHttp);
    const options = { ...flags, eyamlKeys, packageSource, maxRuns: flags['max-runs'], maxWait, given, runs };
    const result = await withProgress(
      { ...settings, json: this.json },
      (io) =>
        bootstrap(options, io, (event) =>
          event instanceof Failure ? io.emit('error', errorText(event)) : announceEnd(event, io.emit),
        ),
      ({ error }) => error !== null,
    );
    if (this.json) printJson(result);
    process.exitCode = result.exitCode;
  }
}
