import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { durationFlag, PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { showStatus } from '../cli/status.js';
import { CHECK_STATES } from '../rules/machine-state.js';
import type { Failure } from '../system/failure.js';
import { nagiosText } from '../ui/monitoring.js';
import { print } from '../ui/terminal.js';

export default class Status extends PapplyCommand {
  static override summary = 'Show how the last run went, and any pin, disable or rollback';
  static override examples = ['papply status', 'papply status --check --warn-age 2h', 'papply status --prometheus'];
  static override flags = {
    ...settingFlags(PLACE_KEYS),
    ...jsonFlag,
    check: Flags.boolean({ summary: 'Act as a Nagios plugin', exclusive: ['prometheus'] }),
    'warn-age': durationFlag({
      summary: 'Warn when the last run is older than this (default: 2h, or 3 intervals if longer)',
    }),
    'critical-age': durationFlag({
      summary: 'Report critical when the last run is older than this (default: 1d, or 6 intervals if longer)',
    }),
    prometheus: Flags.boolean({ summary: 'Print metrics in the Prometheus text format', exclusive: ['json'] }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Status);
    await showStatus(this.resolve(flags), flags);
  }

  protected override fail(failure: Failure): void {
    if (!this.has('--check') || this.json) super.fail(failure);
    else print(`PAPPLY UNKNOWN - ${nagiosText(failure.message, 500)}`);
    if (this.has('--check')) process.exitCode = CHECK_STATES.indexOf('UNKNOWN');
  }
}
