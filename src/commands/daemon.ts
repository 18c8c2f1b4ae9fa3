import { daemon } from '../agent/daemon.js';
import { PapplyCommand } from '../cli/command.js';
import { reloader } from '../cli/daemon-settings.js';
import { settingFlags } from '../cli/flags.js';
import { requireSource } from '../code/git/repository.js';
import { resolveSettings } from '../settings/resolve.js';
import { keysOfCommand } from '../settings/schema.js';
import { checkState } from '../state/directories.js';
import { requireRoot } from '../system/files/ownership.js';
import { withProgress } from '../ui/progress.js';

export default class Daemon extends PapplyCommand {
  static override summary = 'Run on a schedule, in the foreground';
  static override description =
    'SIGUSR1 starts a run now, and SIGHUP reloads the config. On SIGTERM it exits, and a run in progress continues.';
  static override usage = 'daemon [FLAGS] [-- PUPPET-ARGUMENTS]';
  static override examples = ['papply daemon --interval 30m --splay --poll 1m'];
  static override flags = settingFlags(keysOfCommand('daemon'));
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Daemon);
    const given = { flags, passthrough: this.passthrough };
    // Not this.resolve(), whose proxy every run would inherit, whatever the config file says by then.
    const first = resolveSettings(given);
    requireRoot(first.settings);
    if (first.fileProblems[0]) throw first.fileProblems[0];
    requireSource(first.settings);
    checkState(first.settings.paths);
    await withProgress({ ...first.settings, quiet: false }, (io) => daemon(reloader(given, first, io.emit), io));
  }
}
