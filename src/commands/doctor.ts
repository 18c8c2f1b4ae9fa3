import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { SOURCE_KEYS, settingFlags } from '../cli/flags.js';
import { allowUnsignedFlag, optionsWithFolder } from '../cli/folder.js';
import { compileError } from '../operator/review/question/ask.js';
import { keysIn } from '../settings/schema.js';
import { diagnose } from '../setup/doctor/doctor.js';
import { diagnosisText } from '../ui/doctor.js';
import { withProgress } from '../ui/progress.js';

const UNUSED: readonly string[] = ['offline', 'wait', 'verbose', 'stock'];

export default class Doctor extends PapplyCommand {
  static override summary = 'Check the whole set-up, and say how to fix it';
  static override description =
    'It changes nothing on this machine, and exits 1 if a check fails. With --quiet it prints only the failures. It also finds what a former Puppet agent or a wrapper script left behind.';
  static override examples = ['papply doctor', 'papply doctor --branch canary', 'papply doctor --quiet'];
  static override flags = {
    ...settingFlags([
      ...SOURCE_KEYS.filter((key) => !UNUSED.includes(key)),
      ...keysIn('health'),
      'checkIn',
      'checkInTokenFile',
      'reportUrl',
      'puppetdb',
      'storeconfigs',
      'interval',
      'window',
    ]),
    ...jsonFlag,
    ...allowUnsignedFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Doctor);
    const resolved = this.resolve(flags);
    const options = await optionsWithFolder(resolved, flags);
    // The config file's quiet and logdest are meant for runs.
    const quiet = flags.quiet === true;
    const diagnosis = await withProgress({ debug: resolved.settings.debug, json: this.json, quiet }, (io) =>
      diagnose(resolved, { ...options, tryCompile: (quiet) => compileError(options, quiet) }, io),
    );
    const shown = diagnosis.findings.filter(({ result }) => !quiet || result === 'failed');
    if (this.json || shown.length > 0) this.report(diagnosis, () => diagnosisText(shown));
    process.exitCode = diagnosis.exitCode;
  }
}
