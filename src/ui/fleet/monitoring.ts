import { labelOf } from '../../operator/fleet/result.js';
import type { Unchecked } from '../../operator/fleet/status/list-lookup.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { isUnverified } from '../../rules/acceptance.js';
import { countsOf, fleetState, needsLook } from '../../rules/fleet-state.js';
import { CONDITIONS } from '../../rules/machine-state.js';
import { plural, someOf } from '../../system/text/text.js';
import { gauge, type MetricValue, nagiosText, type Sample } from '../monitoring.js';
import { epochSeconds } from '../status.js';

const MAX_DETAIL_LINES = 20;

const uncheckedLine = ({ message, hint }: Unchecked): string =>
  `${nagiosText(message, 400)} ${nagiosText(hint ?? '', 200)}`;

/** One line for the whole fleet, and then one for each of the worst machines. */
export function fleetNagiosText(machines: readonly Machine[], unchecked?: Unchecked): string {
  const counts = countsOf(machines);
  const problems = machines.filter(needsLook);
  const named = (word: string, applies: (machine: Machine) => unknown): string[] => {
    const hosts = problems.filter(applies).map(labelOf);
    return hosts.length > 0 ? [`${hosts.length} ${word} (${someOf(hosts, 3)})`] : [];
  };
  const groups = [
    ...CONDITIONS.filter((each) => each !== 'fine').flatMap((each) =>
      named(each.replace('-', ' '), ({ conditions }) => conditions.includes(each)),
    ),
    ...named('with a duplicate certname', ({ twin }) => twin),
    // Such as one whose clock is ahead.
    ...named('other', ({ conditions, twin }) => conditions.includes('fine') && !twin),
  ];
  const total = plural(machines.length, 'machine');
  const summary =
    problems.length > 0
      ? `${problems.length} of ${total} to look at: ${groups.join(', ')}`
      : machines.length > 0
        ? `${total}, and none needs attention`
        : 'no machine has checked in';
  const data = [['machines', machines.length], ...counts].map(([name, count]) => `${name}=${count};;;0`);
  const worst = problems.toSorted(
    (a, b) => Number(b.check.state === 'CRITICAL') - Number(a.check.state === 'CRITICAL'),
  );
  const state = fleetState(machines, unchecked !== undefined);
  const headline = unchecked ? `${unchecked.message.split('. ')[0]?.toLowerCase()}; ${summary}` : summary;
  return [
    `PAPPLY FLEET ${state} - ${nagiosText(headline, 500)} | ${data.join(' ').replaceAll('-', '_')}`,
    ...(unchecked ? [uncheckedLine(unchecked)] : []),
    ...worst
      .slice(0, MAX_DETAIL_LINES)
      .map((machine) => nagiosText(`${labelOf(machine)}: ${machine.check.reasons.join('; ')}`, 200)),
    ...(worst.length > MAX_DETAIL_LINES ? [`and ${worst.length - MAX_DETAIL_LINES} more`] : []),
  ].join('\n');
}

/** Two series must not have the same labels. */
const labelsOf = ({ host, installation }: Machine): Sample[0] => (installation ? { host, installation } : { host });

/** The names differ from those of a machine's own metrics, so that a site that has both counts nothing twice. */
export function fleetPrometheusText(machines: readonly Machine[], unchecked?: Unchecked): string {
  const each = (name: string, help: string, value: (machine: Machine) => MetricValue): string[] => {
    const samples = machines.map((machine): Sample => [labelsOf(machine), value(machine)]);
    return gauge(`fleet_${name}`, help, samples);
  };
  const lastActive = ({ lastActiveAt }: Machine): MetricValue => epochSeconds(lastActiveAt) || null;
  const succeeded = ({ run, conditions }: Machine): MetricValue =>
    run && !conditions.includes('failing') && !conditions.includes('unverified');
  const holdsBack = ({ status, conditions }: Machine): MetricValue => status && conditions.includes('held-back');
  const counts = countsOf(machines).map(([condition, count]): Sample => [{ condition }, count]);
  const info = machines.map((machine): Sample => {
    const { outcome, onBranch, status } = machine;
    return [{ ...labelsOf(machine), outcome, branch: onBranch, commit: status?.current?.commit ?? null }, 1];
  });
  const hasList = counts.some(([{ condition }]) => condition === 'unverified');
  return [
    ...(unchecked ? [`# ${uncheckedLine(unchecked)}`] : []),
    ...(unchecked || hasList ? gauge('fleet_signatures_checked', 'Whether the node list could be read.', hasList) : []),
    ...(hasList ? each('unverified', 'Whether no accepted key signed its check-in.', isUnverified) : []),
    ...gauge('fleet_size', 'Machines in all.', machines.length),
    ...gauge('fleet_machines', 'Machines, by condition. One can have several.', counts),
    ...gauge('fleet_host_info', 'What each machine is on, and how its last regular run went.', info),
    ...each('last_active_timestamp_seconds', 'When it last ran, or found nothing new.', lastActive),
    ...each('last_run_success', 'Whether its last regular run had no failure.', succeeded),
    ...each('silent', 'Whether it is stale, or has reported no run.', (it) => it.conditions.includes('silent')),
    ...each('behind', "Whether it lacks its branch's newest commit.", ({ behind }) => behind),
    ...each('held_back', 'Whether it is holding back a commit.', holdsBack),
    ...each('disabled', 'Whether its runs are disabled.', ({ status }) => status && status.disabled !== null),
    ...each('twin', 'Whether another machine has its certname.', ({ twin }) => twin === true),
    ...each('pinned', 'Whether it is pinned.', ({ status }) => status && status.pin !== null),
  ].join('\n');
}
