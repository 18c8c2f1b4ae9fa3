import { withMachineLock } from '../agent/lock.js';
import { liftAll } from '../agent/rejections.js';
import { commitMeant } from '../agent/rollback-target.js';
import { settingFlags, textArg } from '../cli/flags.js';
import { holdFlags, StateCommand } from '../cli/state-command.js';
import { runId } from '../contract/run-record.js';
import { MAX_WAIT } from '../settings/schema.js';
import { ensureState } from '../state/directories.js';
import { readLedger } from '../state/ledger/store.js';
import { shortCommit } from '../system/text/text.js';
import { withProgress } from '../ui/progress.js';

export default class Lift extends StateCommand {
  static override summary = 'Allow a rejected commit again, and clear its failed refreshes';
  static override description =
    'It applies nothing, and needs no network. The commit no longer blocks a promotion, and the next run may apply it.';
  static override examples = ['papply lift 0b6e4a1'];
  static override args = {
    commit: textArg({ description: 'The commit, as "papply status" names it', required: true }),
  };
  static override flags = { ...holdFlags, ...settingFlags(['wait']) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Lift);
    const { settings, origins } = this.ownState(flags);
    const { paths } = settings;
    ensureState(paths);
    const commit = commitMeant(args.commit, readLedger(paths), paths);
    const wait = origins.wait.source === 'default' ? MAX_WAIT : settings.wait;
    const lifted = await withProgress({ json: this.json, debug: settings.debug }, (io) =>
      withMachineLock({ id: runId(), command: 'lift', wait }, paths, io, async () =>
        liftAll(commit, flags['started-by'], paths, io.emit),
      ),
    );
    await this.announce(null, settings);
    const none = `This machine has no rejection or failed refresh for ${shortCommit(commit)}.`;
    this.say(
      { lifted },
      lifted.length > 0 ? `This machine no longer blocks ${lifted.map(shortCommit).join(', ')}.` : none,
    );
  }
}
