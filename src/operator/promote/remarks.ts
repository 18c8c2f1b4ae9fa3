// What an operator should know of a promotion, although it does not hold it up.

import { environmentName } from '../../code/source/branches.js';
import type { Status } from '../../contract/status.js';
import { isUnverified } from '../../rules/acceptance.js';
import { coverageGaps } from '../../rules/coverage.js';
import { followedBranch, progressWith } from '../../rules/machine-state.js';
import type { PromotionHost } from '../../rules/promotion.js';
import { oneLine, plural, shortCommit, shortRef, someOf } from '../../system/text/text.js';
import { SEE_THE_LIST } from '../fleet/status/by-list.js';
import type { StageBranch } from './branches.js';
import { fleetCommand } from './reasons.js';

export interface Remarks {
  /** The later branch will get something that no canary has run. A promotion with one is never quiet. */
  warnings: string[];
  notes: string[];
}

const listed = (names: readonly string[], limit?: number): string =>
  someOf(
    [...new Set(names)].map((name) => oneLine(name, 100)),
    limit,
  );
const statusesOf = (machines: readonly PromotionHost[]): Status[] => machines.flatMap(({ status }) => status ?? []);

function followersOf({ name }: StageBranch, machines: readonly PromotionHost[]): PromotionHost[] {
  return machines.filter(({ status }) => status && followedBranch(status) === name);
}

/** What was promoted can still fail where no canary was like the machine. */
export function failingNotes(stage: StageBranch, machines: readonly PromotionHost[]): string[] {
  const failing = followersOf(stage, machines).filter(
    ({ status }) => status && progressWith(stage.tip, status) === 'failed',
  );
  if (failing.length === 0) return [];
  const names = listed(
    failing.map(({ host }) => host),
    3,
  );
  const text = `${shortCommit(stage.tip)} failed on, or was rejected by, ${plural(failing.length, 'machine')} of ${stage.name}: ${names}.`;
  return [`${text}\nTo see why: ${fleetCommand('show', failing.slice(0, 1))}`];
}

export function remarksOn(
  { from, to }: Record<'from' | 'to', StageBranch>,
  canaries: readonly PromotionHost[],
  machines: readonly PromotionHost[],
): Remarks {
  const twins = followersOf(from, machines).flatMap(({ host, twin }) => (twin ? host : []));
  const twinWarning =
    twins.length > 0 && `Several machines check in as ${listed(twins)}. Give each a certname of its own.`;
  const onTip = statusesOf(canaries).filter(({ current }) => current?.commit === from.tip);
  const later = followersOf(to, machines).filter((each) => !isUnverified(each));
  const gaps = onTip.length > 0 ? coverageGaps(onTip, statusesOf(later), environmentName(to.name)) : undefined;
  const { environments = [], modules = new Map<string, string[]>(), tags, roles = [], areClasses } = gaps ?? {};
  const versions = [...modules].map(([name, had]) => `${name} at ${had.map(shortRef).join(' or ')}`);
  const warnings = [
    twinWarning,
    environments.length > 0 &&
      `No canary compiles under the environment ${listed(environments)}, whose data and paths may differ. Set "environment: ${oneLine(environments[0] ?? '', 100)}" on one.`,
    versions.length > 0 &&
      `The canaries ran ${listed(versions)}. The Puppetfile does not pin that, so ${to.name} may get other code. Name a commit, tag or version there.`,
    tags && `Every canary leaves out resources by their tags, which ${to.name} may apply untested.`,
  ];
  const strangers = machines.flatMap((each) =>
    isUnverified(each) && each.acceptance !== 'other-key' ? each.host : [],
  );
  const notes = [
    roles.length > 0 && `No canary has these ${areClasses ? 'classes' : 'roles'} of ${to.name}: ${listed(roles)}.`,
    strangers.length > 0 && `Not accepted, and so not counted: ${listed(strangers)}.\n${SEE_THE_LIST}`,
  ];
  return {
    warnings: warnings.filter((text) => typeof text === 'string'),
    notes: notes.filter((text) => typeof text === 'string'),
  };
}
