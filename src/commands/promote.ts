import { Flags, type Interfaces } from '@oclif/core';
import { PapplyCommand } from '../cli/command.js';
import { listFlags, listOptionsFrom } from '../cli/node-list-flags.js';
import { notifyFlags, notifying, type Tell } from '../cli/notify.js';
import { checkOutputFile, writeOutputFile } from '../cli/output-file.js';
import { overviewFlags, overviewFrom } from '../cli/overview.js';
import { compileFlags, promoteFlags, promoteOptionsFrom } from '../cli/promote-flags.js';
import { GIVE_A_STORE_OR_HOSTS, withUsualStore } from '../cli/store-flags.js';
import { readByList } from '../operator/fleet/status/list-lookup.js';
import { promotionNews, pushNews } from '../operator/notify/events.js';
import { promote } from '../operator/promote/promote.js';
import type { RoundOptions } from '../operator/promote/round.js';
import { NOTHING_LEFT_OUT, needsTelling, type Round } from '../operator/promote/round.js';
import { orUndefined } from '../system/best-effort.js';
import { asFailure, usage } from '../system/failure.js';
import { jsonText } from '../system/text/json.js';
import { redact } from '../system/text/text.js';
import { withProgress } from '../ui/progress.js';
import { changesFormatter } from '../ui/promote.js';
import { print, printJson } from '../ui/terminal.js';

// Those that stop a rollout early would leave machines unasked.
const { canary, 'max-failures': maxFailures, 'machine-id': machineId, strategy, ...lookFlags } = overviewFlags;

export default class Promote extends PapplyCommand {
  static override summary = 'Move a commit to the next branch, once it has passed on canaries';
  static override description =
    'It fast-forwards each branch to the one before it, with your own git access. It never force-pushes. It exits 0 if it promoted or had nothing to promote, 75 if it is waiting or stuck, and 1 if it is blocked.';
  static override usage = 'promote BRANCH BRANCH... --from STORE|--hosts FILE [FLAGS]';
  static override examples = [
    'papply promote canary production --from https://ops.example.com/check-ins/',
    'papply promote canary staging production --from /srv/papply/check-ins --soak 4h',
    'papply promote canary production --hosts canaries.txt --soak 10m --wait 2h',
    'papply promote canary production --from /srv/papply/check-ins --facts nodes/',
  ];
  static override strict = false;
  static override flags = {
    ...lookFlags,
    ...compileFlags,
    ...listFlags,
    ...promoteFlags,
    ...notifyFlags,
    'status-file': Flags.string({
      summary: "Write the promotion's status to this file, for the fleet page",
      helpValue: 'FILE',
    }),
    quiet: Flags.boolean({
      summary: 'Print nothing unless it is blocked, is stuck, fails, or promotes with a warning',
      exclusive: ['json'],
    }),
  };

  /** The last round, so that what was pushed before a wait was stopped is still reported. */
  protected override resultSoFar: Omit<Round, 'stages'> = { steps: [], ...NOTHING_LEFT_OUT };

  async run(): Promise<void> {
    const { argv, flags: given } = await this.parse(Promote);
    const flags = withUsualStore(given, given.hosts === undefined);
    const asked = promoteOptionsFrom(argv.map(String), flags);
    const { branches, soak, dryRun } = asked;
    if (flags.from === undefined && flags.hosts === undefined)
      throw usage('No canary machines were given.', GIVE_A_STORE_OR_HOSTS);
    const statusFile = flags['status-file'];
    if (statusFile !== undefined) checkOutputFile('--status-file', statusFile, '/var/lib/papply-ops/promotion.json');
    const save = (result: object): void => {
      const status = { at: new Date().toISOString(), branches, soak, dryRun, ...result };
      if (statusFile) writeOutputFile(statusFile, jsonText(status));
    };
    await notifying([this.commandName, ...branches].join(' '), flags, (tell) =>
      this.promote(asked, flags, tell, save).catch((error: unknown) => {
        orUndefined(() => save({ steps: [], error: asFailure(error, 'fetch') }));
        throw error;
      }),
    );
  }

  private async promote(
    asked: ReturnType<typeof promoteOptionsFrom>,
    flags: Interfaces.InferredFlags<typeof Promote.flags>,
    tell: Tell | undefined,
    save: (round: Omit<Round, 'stages'>) => void,
  ): Promise<void> {
    // Loaded here, so that a promotion with no facts does without the compiler.
    const compile = flags.facts && (await import('../cli/promote-compile.js')).compileCheckFrom(flags.facts, flags);
    const overview = await overviewFrom([], flags);
    const listOptions = listOptionsFrom(flags);
    const look: RoundOptions['look'] = (io) => readByList(listOptions, io, (list) => overview.look(io, list));
    const newsOf = changesFormatter(asked);
    const isWaiting = asked.wait !== undefined;
    // It is for a person to paste, and a webhook's address is a secret.
    const byHand = this.argv.filter((word) => !/^--(quiet$|json$|notify|status-file)/.test(word));
    const command = ['papply', 'promote', ...byHand.map(redact)];
    const show = (round: Omit<Round, 'stages'>, say: (text: string) => void): void => {
      const news = (!flags.quiet || round.steps.some(needsTelling)) && newsOf(round);
      if (news) say(news);
    };
    const exitCode = await withProgress({ json: this.json, quiet: flags.quiet, debug: flags.debug }, (io) => {
      const onRound = async ({ stages, ...round }: Round): Promise<void> => {
        this.resultSoFar = round;
        if (isWaiting) show(round, flags.quiet ? print : (text) => io.emit('output', text));
        await tell?.([promotionNews(round.steps, stages)]);
        save(round);
      };
      const beforePush: RoundOptions['beforePush'] = (steps, stages) => tell?.([pushNews(steps, stages)]);
      return promote({ ...asked, look, compile, beforePush, command, quiet: flags.quiet === true }, onRound, io);
    });
    if (this.json) printJson({ ...this.resultSoFar, dryRun: asked.dryRun, exitCode });
    else if (!isWaiting) show(this.resultSoFar, print);
    process.exitCode = exitCode;
  }
}
