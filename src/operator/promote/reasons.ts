// Why machines hold a promotion up, and what would end that.

import { answersText } from '../../contract/bad-change.js';
import type { HostStatus, Objection, PromotionStatus } from '../../rules/promotion.js';
import { fileName } from '../../store/names.js';
import { groupBy } from '../../system/group-by.js';
import { shellJoin } from '../../system/process/shell.js';
import { oneLine, shortCommit, someOf } from '../../system/text/text.js';
import { labelOf } from '../fleet/result.js';
import { SEE_THE_LIST } from '../fleet/status/by-list.js';

/** One thing that keeps a commit from the next branch. One that is `stuck` is no fault of it, but needs a person too. */
export interface Reason {
  effect: 'blocked' | 'stuck' | 'waiting';
  text: string;
  hint: string | null;
  /** Set if it is only that a server was out of reach. */
  outage?: true;
}

const NAMES_IN_REASON = 3;
const NAMES_IN_COMMAND = 12;

const namesIn = (standings: readonly HostStatus[]): string[] => [
  ...new Set(standings.map((each) => oneLine(labelOf(each)))),
];

export function namesOf(standings: readonly HostStatus[]): string {
  return someOf(namesIn(standings), NAMES_IN_REASON);
}

/** A command for the user to paste. A machine chooses its own name, which must not become a flag there. */
function commandFor(words: string, hosts: readonly Pick<HostStatus, 'host'>[], otherwise: readonly string[]): string {
  const names = [...new Set(hosts.map(({ host }) => oneLine(host)))];
  const fits = names.length <= NAMES_IN_COMMAND && !names.some((name) => name.startsWith('-'));
  return shellJoin(['papply', ...words.split(' '), ...(fits ? names : otherwise)]);
}

export function fleetCommand(words: string, hosts: readonly Pick<HostStatus, 'host'>[]): string {
  return commandFor(`fleet ${words}`, hosts, ['--hosts', 'FILE']);
}

/** An installation that is gone can neither run again nor lift anything. */
function aboutEarlier(by: readonly HostStatus[]): string[] {
  const files = by.flatMap(({ host, earlier = [] }) =>
    earlier.map((installation) => oneLine(fileName({ certname: host, installation }))),
  );
  return files.length > 0
    ? [`For an earlier installation that is gone, delete ${someOf(files, NAMES_IN_REASON)} in the store.`]
    : [];
}

function objectionReason(objection: Objection, by: readonly HostStatus[]): Reason {
  const alive = by.filter(({ earlier }) => !earlier);
  const blocked = (text: string, hint: string, ifAlive: string): Reason => ({
    effect: 'blocked',
    text,
    hint: [hint, ...(alive.length > 0 ? [ifAlive] : []), ...aboutEarlier(by)].join('\n'),
  });
  const names = namesOf(by);
  if (!('change' in objection)) {
    if (objection.kind === 'failed')
      return blocked(
        `It failed on ${names}.`,
        'Push a fix.',
        'If the commit is not at fault, a good run there clears it.',
      );
    const text = `Since it was applied, runs on ${names} have failed before they could fetch code.`;
    return blocked(
      text,
      'The commit may be the cause, and a pushed fix cannot reach them.',
      `To see why: ${fleetCommand('show', alive.slice(0, 1))}`,
    );
  }
  const { kind, change } = objection;
  const short = oneLine(shortCommit(change.commit));
  const text =
    kind === 'rejected'
      ? `${short} was rejected by ${names}.`
      : `With ${short}, ${oneLine(someOf(change.resources ?? [], 2)) || 'a resource'} failed to refresh on ${names}.`;
  return blocked(
    text,
    `This lasts until ${answersText(change)}.`,
    `To lift it: ${fleetCommand(`lift ${short}`, alive)}`,
  );
}

/** One reason for each thing that machines hold against the commit. */
export function objectionReasons(standings: readonly HostStatus[]): Reason[] {
  const all = standings.flatMap((by) => (by.objections ?? []).map((objection) => ({ objection, by })));
  const keyOf = ({ objection }: (typeof all)[number]): string =>
    `${objection.kind} ${'change' in objection ? shortCommit(objection.change.commit) : ''}`;
  return groupBy(all, keyOf).map((group) =>
    objectionReason(
      group[0].objection,
      group.map(({ by }) => by),
    ),
  );
}

type Advice = (standings: readonly HostStatus[]) => [text: string, hint: string];

const GONE = 'If a machine is gone for good, delete its file in the store, and take it off any list of hosts.';
const DOCTOR = 'Check that the list has its certname, and run "papply doctor" on it.';

/** At a site with a node list, that is where a machine is retired. */
function removalOf(hosts: readonly HostStatus[]): string | undefined {
  if (!hosts.some(({ acceptance }) => acceptance)) return undefined;
  const from = hosts.every(({ acceptance }) => acceptance === 'accepted') ? '' : ' --from STORE';
  return `If a machine is gone for good, remove it:\n  ${commandFor('nodes remove', hosts, ['NAME'])}${from}`;
}

const WHEN_STUCK: Partial<Record<PromotionStatus, Advice>> = {
  unreadable: (hosts) => [
    `The status of ${namesOf(hosts)} cannot be read, and may hide a failure.`,
    '"papply fleet status" says what is wrong with it.',
  ],
  unverified: (hosts) => [
    `The check-in of ${namesOf(hosts)} is not signed by the accepted key, and may hide a failure.`,
    SEE_THE_LIST,
  ],
  unreachable: (hosts) => [
    `${namesOf(hosts)} cannot be reached, and the commit may be the cause.`,
    'Look at the machine first.',
  ],
  failing: (hosts) => [
    `The last run failed on ${namesOf(hosts)}, but not because of the commit.`,
    `To see why: ${fleetCommand('show', hosts.slice(0, 1))}`,
  ],
  restricted: (hosts) => [
    `${namesOf(hosts)} cannot act as a canary.`,
    'A canary needs real runs of its whole catalog, at the tip of its branch.',
  ],
  pinned: (hosts) => [`A pin is set on ${namesOf(hosts)}.`, `To end it: ${fleetCommand('unpin', hosts)}`],
  disabled: (hosts) => [`Runs are disabled on ${namesOf(hosts)}.`, `To resume them: ${fleetCommand('enable', hosts)}`],
  silent: (hosts) => [`${namesOf(hosts)} went silent.`, removalOf(hosts) ?? GONE],
  missing: (hosts) => [`${namesOf(hosts)} never checked in.`, removalOf(hosts) ?? DOCTOR],
};

/** The way past machines that will not answer. `command` is the one that is running. */
export function wayPast(standings: readonly HostStatus[], command: readonly string[]): Reason {
  const without = shellJoin([
    ...command,
    ...namesIn(standings)
      .slice(0, NAMES_IN_COMMAND)
      .flatMap((name) => ['--ignore-host', name]),
  ]);
  const mayHaveDied = standings.filter(({ began, standing }) => began && standing === 'silent');
  const text =
    mayHaveDied.length > 0
      ? `${namesOf(mayHaveDied)} had begun to apply this code, which may be the cause.`
      : `It will not get past ${namesOf(standings)} by itself.`;
  return { effect: 'stuck', text, hint: `If the commit is not to blame, go on with:\n  ${without}` };
}

/** Why these machines will not prove the commit by themselves. */
export function stuckReasons(stuck: readonly HostStatus[]): Reason[] {
  return groupBy(stuck, ({ standing }) => standing).flatMap((group): Reason[] => {
    const [text, hint = null] = WHEN_STUCK[group[0].standing]?.(group) ?? [];
    return text ? [{ effect: 'stuck', text, hint }] : [];
  });
}
