import { Flags, type Interfaces } from '@oclif/core';
import { claimFlags, factsSourceFrom } from '../../cli/claim-flags.js';
import { PapplyCommand } from '../../cli/command.js';
import { compileSettingFlags, compileSettingsFrom, jobsFlag } from '../../cli/compile-flags.js';
import { listOptionsFrom, trustFlag } from '../../cli/node-list-flags.js';
import { changeFlags, readFlags } from '../../cli/nodes-command.js';
import { notifyFlags, notifying } from '../../cli/notify.js';
import { GIVE_A_STORE_OR_HOSTS, withUsualStore } from '../../cli/store-flags.js';
import { exportNews } from '../../operator/notify/events.js';
import { waitingNews } from '../../operator/notify/machine-events.js';
import type { UpdatePlan } from '../../operator/update/plan.js';
import { updateList } from '../../operator/update/update.js';
import { EXIT, Failure, usage } from '../../system/failure.js';
import { printable } from '../../system/text/text.js';
import { confirm } from '../../ui/confirm.js';
import { withProgress } from '../../ui/progress.js';
import { effectsText, PROBLEM_WORDS, updateText } from '../../ui/update.js';
import { wrapped } from '../../ui/wrap.js';

export default class NodesUpdate extends PapplyCommand {
  static override summary = "Compile the machines' exported resources into the node list";
  static override description =
    'Run it from cron or CI: it needs Puppet, but no root and no key. If a machine has a problem, its exports stay as they were, the others are pushed, and the exit code is 1.';
  static override usage = 'nodes update --from STORE|--hosts FILE [FLAGS]';
  static override examples = [
    'papply nodes update --from https://ops.example.com/check-ins/',
    'papply nodes update --hosts hosts.txt --dry-run',
  ];
  static override flags = {
    ...readFlags,
    ...trustFlag,
    ...claimFlags,
    ...compileSettingFlags,
    ...jobsFlag,
    ...notifyFlags,
    from: { ...claimFlags.from, summary: "Read the machines' facts from this URL or folder" },
    sign: changeFlags.sign,
    'dry-run': Flags.boolean({ summary: 'Show which exports would change, and push nothing' }),
    yes: Flags.boolean({ char: 'y', summary: 'Push even if a large share of the exports would be removed' }),
    quiet: Flags.boolean({ summary: 'Print nothing unless there is a problem', helpGroup: 'OUTPUT' }),
  };

  async run(): Promise<void> {
    const { flags: given } = await this.parse(NodesUpdate);
    const flags = withUsualStore(given, given.hosts === undefined);
    if ((flags.from ?? flags.hosts) === undefined)
      throw usage("papply needs to know where to find the machines' facts.", GIVE_A_STORE_OR_HOSTS);
    await notifying(this.commandName, flags, async (tell) => {
      const { problems, waiting } = await this.update(flags);
      const failing = problems.map(({ node, kind }) => ({ host: node, cause: PROBLEM_WORDS[kind] }));
      await tell?.([waitingNews(waiting), exportNews(failing)]);
    });
  }

  private async update(flags: Interfaces.InferredFlags<typeof NodesUpdate.flags>): Promise<UpdatePlan> {
    const { sign, jobs, yes, quiet, debug } = flags;
    const options = {
      ...compileSettingsFrom(flags),
      list: listOptionsFrom(flags),
      dryRun: flags['dry-run'],
      sign,
      jobs,
    };
    let isShown = false;
    const updated = await withProgress(
      { json: this.json, quiet, debug },
      async (io) => {
        const ask = async (plan: UpdatePlan): Promise<void> => {
          this.resultSoFar = plan;
          if (yes) return;
          const concerns = printable(plan.concerns.join('\n'));
          io.emit('done', 'Compiled the exports');
          io.emit('output', effectsText(plan));
          isShown = true;
          if (!process.stdin.isTTY || quiet) {
            throw new Failure('verify', `Nothing was pushed, since this update needs to be confirmed.\n${concerns}`, {
              hint: 'See it with --dry-run. If that is right, run this once with --yes.',
            });
          }
          io.emit('output', `\n${wrapped(concerns)}`);
          await confirm('Push this to the node list?', io.signal);
        };
        return updateList({ ...options, facts: await factsSourceFrom(flags, io), confirm: ask }, io);
      },
      ({ problems }) => problems.length > 0,
    );
    const exitCode = updated.problems.length > 0 ? EXIT.failed : EXIT.ok;
    if (!quiet || this.json || exitCode !== EXIT.ok || (options.dryRun && updated.concerns.length > 0))
      this.report({ ...updated, exitCode }, () => updateText(updated, isShown));
    process.exitCode = exitCode;
    return updated;
  }
}
