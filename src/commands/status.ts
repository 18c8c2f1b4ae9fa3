import { Flags } from '@oclif/core';
import { healthOf, STATES } from '../agent/health.js';
import { checkState } from '../agent/state.js';
import { isStateClosed, readPublicStatus, readStatus, type Status as State } from '../agent/status.js';
import { loadPuppet } from '../puppet/setup.js';
import { durationFlag, PLACE_KEYS, settingFlags } from '../settings/flags.js';
import type { Resolved } from '../settings/resolve.js';
import type { Failure } from '../system/failure.js';
import { isRoot } from '../system/ownership.js';
import { jsonFlag, PapplyCommand } from '../ui/command.js';
import { nagiosLine, prometheusText } from '../ui/monitoring.js';
import { statusText } from '../ui/status.js';
import { print, printError } from '../ui/terminal.js';

export default class Status extends PapplyCommand {
  static override summary = 'Show the last run, and whether runs are in progress, disabled or pinned';
  static override examples = ['papply status', 'papply status --check --warn-age 2h', 'papply status --prometheus'];
  static override flags = {
    ...settingFlags(PLACE_KEYS),
    ...jsonFlag,
    check: Flags.boolean({ summary: 'Act as a Nagios plugin', exclusive: ['prometheus'] }),
    'warn-age': durationFlag({ summary: 'Warn when the last run is older (default: 2h, or 3 intervals if longer)' }),
    'critical-age': durationFlag({ summary: 'Be critical when it is older (default: 1d, or 6 intervals if longer)' }),
    prometheus: Flags.boolean({ summary: 'Print metrics in the Prometheus text format', exclusive: ['json'] }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Status);
    const resolved = this.resolve(flags);
    const status = await this.read(resolved);
    if (flags.prometheus) return print(prometheusText(status));
    if (!flags.check) return this.report(status, () => statusText(status));

    const { interval } = resolved.settings;
    const limits = {
      warnAge: flags['warn-age'] ?? Math.max(7200, 3 * interval),
      criticalAge: flags['critical-age'] ?? Math.max(86_400, 6 * interval),
    };
    const health = healthOf(status, limits);
    this.report({ ...status, check: health }, () => nagiosLine(health, status, limits));
    process.exitCode = STATES.indexOf(health.state);
  }

  /** A bad config file is mentioned, but must not hide how the last run went. */
  private async read({ settings, origins, fileProblems, fileDenied }: Resolved): Promise<State> {
    if (fileProblems[0] && !fileDenied) printError(fileProblems[0]);
    checkState(settings);
    if (!(isRoot() || settings.rootless) || isStateClosed(settings.stateDir)) {
      return readPublicStatus(settings, fileDenied && origins.stateDir.source === 'default');
    }
    return readStatus(settings, (await loadPuppet(settings).catch(() => undefined))?.paths);
  }

  protected override fail(failure: Failure): void {
    if (!this.argv.includes('--check') || this.json) super.fail(failure);
    else print(`PAPPLY UNKNOWN - ${failure.message.replace(/[\n|]/g, ' ')}`);
    if (this.argv.includes('--check')) process.exitCode = STATES.indexOf('UNKNOWN');
  }
}
