import { Flags, type Interfaces } from '@oclif/core';
import { filtersFrom, storeViewFlags, withStoreToView } from '../../cli/filter-flags.js';
import { REPEATED } from '../../cli/flags.js';
import { HostsCommand } from '../../cli/hosts-command.js';
import { listOptionsFrom } from '../../cli/node-list-flags.js';
import { notifyFlags, notifying } from '../../cli/notify.js';
import { overviewFlags, overviewFrom } from '../../cli/overview.js';
import { announcePage, checkPagePath, pageFlags, writePage } from '../../cli/page.js';
import { notJudged } from '../../operator/fleet/hosts/from-store.js';
import { showByList, type Unchecked } from '../../operator/fleet/status/list-lookup.js';
import { allWell, type Machine } from '../../operator/fleet/status/machine.js';
import { machineNews } from '../../operator/notify/machine-events.js';
import { matching, requireFacts } from '../../rules/filter.js';
import { fleetState, needsLook } from '../../rules/fleet-state.js';
import { CHECK_STATES } from '../../rules/machine-state.js';
import { EXIT, type Failure } from '../../system/failure.js';
import { plural } from '../../system/text/text.js';
import { fleetNagiosText, fleetPrometheusText } from '../../ui/fleet/monitoring.js';
import { fleetStatusText } from '../../ui/fleet/status.js';
import { withUnchecked } from '../../ui/fleet/summary.js';
import { nagiosText } from '../../ui/monitoring.js';
import { isTerminal, print } from '../../ui/terminal.js';

const asJson = ({
  status,
  recentRuns,
  earlier,
  follows,
  tip,
  onBranch,
  progress,
  onRejected,
  age,
  cause,
  departed,
  ...machine
}: Machine): object => ({ ...machine, facts: status?.facts });

interface View {
  machines: Machine[];
  /** Those, and the ones that a filter could not judge. */
  meant: Machine[];
  unchecked?: Unchecked;
}

type StatusFlags = Interfaces.InferredFlags<typeof FleetStatus.flags>;

export default class FleetStatus extends HostsCommand {
  static override summary = 'Show which hosts are failing, stale, behind, pinned or disabled';
  static override description =
    "It exits 0 if every host answered and no host's last regular run failed. With --from or --stale, a stale host counts as not answering. With only --html or --notify, it exits 0 once the page is written and the changes are posted.";
  static override usage = ['fleet status [FLAGS] [USER@]HOST[:PORT]...', 'fleet status --from STORE [FLAGS] [HOST]...'];
  static override examples = [
    'papply fleet status --hosts hosts.txt',
    'papply fleet status --from https://ops.example.com/check-ins/ --problems',
    'papply fleet status --where os.name=Debian --fact os.release.full',
    'papply fleet status --from /srv/papply/check-ins --check',
    'papply fleet status --from /srv/papply/check-ins --notify /etc/papply/webhook',
    'papply fleet status --from /srv/papply/check-ins --html /var/www/html/fleet.html',
  ];
  static override strict = false;
  static override flags = {
    ...overviewFlags,
    ...storeViewFlags,
    fact: Flags.string({
      summary: 'Show this fact in a column',
      helpValue: 'NAME',
      ...REPEATED,
      exclusive: ['check', 'prometheus'],
    }),
    problems: Flags.boolean({ summary: 'List only the hosts that need attention' }),
    check: Flags.boolean({ summary: 'Act as one Nagios check for the whole fleet' }),
    prometheus: Flags.boolean({ summary: 'Print metrics for Prometheus', exclusive: ['check', 'json', 'problems'] }),
    ...pageFlags,
    ...notifyFlags,
  };

  async run(): Promise<void> {
    const { argv, flags: given } = await this.parse(FleetStatus);
    const names = argv.map(String);
    const flags = withStoreToView(given, names.length === 0 && given.hosts === undefined);
    if (flags.html !== undefined) checkPagePath(flags.html);
    const filters = filtersFrom(flags);
    const asked = filters.map(({ text }) => text).join(' ');
    await notifying(`${this.commandName} ${asked}`.trim(), flags, async (tell) => {
      const overview = await overviewFrom(names, flags, { recentRuns: Boolean(flags.html || tell) });
      const madeAt = new Date();
      const listOptions = flags.from === undefined ? {} : listOptionsFrom(flags);
      const [shown, stop] = await this.untilStopped((io) =>
        showByList(listOptions, io, (list) => overview.look(io, list)),
      );
      // A look that was cut short would show the rest of the fleet as silent.
      if (stop && (flags.html || tell)) throw stop;
      const all = shown.hosts.filter(({ departed }) => names.length > 0 || !departed);
      const { matched: machines, unknown } = matching(all, filters, ({ status }) => status);
      const unchecked = shown.unchecked ?? notJudged(unknown);

      const isWhole = flags.from !== undefined && names.length + filters.length === 0;
      // One that cannot be judged may be one of those that were meant.
      const meant = [...machines, ...unknown];
      const news = machineNews(meant, { isWhole, isUnchecked: shown.unchecked !== undefined });
      const told = await tell?.([news], shown.unchecked?.message);
      if (flags.html)
        await writePage(flags.html, machines, { source: overview.source, filters: asked, madeAt, unchecked }, flags);
      const isJob =
        (flags.html || flags.notify) &&
        !(flags.json || flags.problems || flags.check || flags.prometheus || flags.fact);
      if (flags.prometheus) print(fleetPrometheusText(meant, shown.unchecked));
      else if (!isJob) this.show({ machines, meant, unchecked }, flags);
      else if (flags.html) announcePage(flags.html, machines);
      if (isJob && told !== undefined && isTerminal(process.stdout)) print(`Posted ${plural(told, 'new event')}.`);
      if (stop) process.exitCode = stop.exitCode;
    });
  }

  private show({ machines, meant, unchecked }: View, flags: StatusFlags): void {
    const facts = flags.fact?.flatMap((names) => names.split(/[\s,]+/).filter(Boolean)) ?? [];
    const statuses = machines.flatMap(({ status }) => status ?? []);
    if (statuses.length > 0) requireFacts(facts, statuses);
    const listed = flags.problems ? machines.filter(needsLook) : machines;
    const hosts = listed.map(asJson);
    if (flags.check) {
      const state = fleetState(machines, unchecked !== undefined);
      this.report({ hosts, unchecked, check: { state } }, () => fleetNagiosText(machines, unchecked));
      process.exitCode = CHECK_STATES.indexOf(state);
    } else {
      this.report({ hosts, unchecked }, () => withUnchecked(fleetStatusText(listed, machines, facts), unchecked));
      process.exitCode = allWell(meant, (flags.from ?? flags.stale) !== undefined) ? EXIT.ok : EXIT.failed;
    }
  }

  /** To Nagios, any other code would be a verdict on the fleet. */
  protected override fail(failure: Failure): void {
    const isCheck = this.has('--check');
    if (!isCheck || this.json) super.fail(failure);
    else print(`PAPPLY FLEET UNKNOWN - ${nagiosText(`${failure.message} ${failure.hint ?? ''}`, 500)}`);
    if (isCheck) process.exitCode = CHECK_STATES.indexOf('UNKNOWN');
  }
}
