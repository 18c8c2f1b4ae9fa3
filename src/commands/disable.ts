import { termFlags, termFrom } from '../cli/expiry-flags.js';
import { textArg } from '../cli/flags.js';
import { holdFlags, StateCommand } from '../cli/state-command.js';
import { disable } from '../state/disable.js';
import { runInProgress } from '../state/lock/holder.js';
import { disabledText, runningText } from '../ui/status.js';

export default class Disable extends StateCommand {
  static override summary = 'Stop runs on this machine, as "puppet agent --disable" does';
  static override examples = [
    'papply disable "Debugging nginx" --for 2h',
    'papply disable Holidays --until 2027-01-04',
  ];
  static override strict = false;
  static override args = { reason: textArg({ description: 'The reason, shown in the status' }) };
  static override flags = { ...holdFlags, ...termFlags('Resume runs') };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Disable);
    const term = termFrom(flags);
    const { settings } = this.ownState(flags);
    const files = await this.agentFiles(settings);
    const result = disable(files.agent_disabled_lockfile, settings.paths, argv.join(' '), term);
    const running = runInProgress(settings.paths, files.agent_catalog_run_lockfile);
    const { disabled, was, kept } = result;
    const { reason, until } = disabled;
    await this.announce(kept ? null : { kind: 'disabled', from: flags['started-by'], reason, until }, settings, files);

    const still = running ? `\nA run is still in progress, and will finish: ${runningText(running)}.` : '';
    const earlier = kept
      ? '\nAn earlier disable lasts longer, so it stays. To shorten it, run "papply enable" first.'
      : was && `\nThat replaces an earlier disable: ${disabledText(was)}.`;
    this.say({ ...result, running }, `Runs are disabled: ${disabledText(disabled)}.${earlier ?? ''}${still}`);
  }
}
