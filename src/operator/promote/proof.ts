import {
  type Candidate,
  EFFECTS,
  type HostStatus,
  type PromotionHost,
  promotionStatusOf,
} from '../../rules/promotion.js';
import { plural, someOf } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';

export interface ProofRequired {
  /** Seconds. */
  soak: number;
  minHosts: number;
  tolerate: number;
}

export interface ProofVerdict {
  state: 'proved' | 'waiting' | 'blocked';
  reason: string;
  hint: string | null;
  /** The machines that count, worst first. */
  hosts: (HostStatus & { excused: boolean })[];
}

const ORDER = Object.keys(EFFECTS);
const NAMES_IN_REASON = 3;

function namesOf(standings: readonly HostStatus[]): string {
  const names = standings.map(({ host }) => host);
  return someOf(names, NAMES_IN_REASON);
}

/** Whether the machines have proved the tip of a branch. Time alone proves nothing, so this reads no clock. */
export function verdictOn(
  tip: Omit<Candidate, 'soak'>,
  machines: readonly PromotionHost[],
  { soak, minHosts, tolerate }: ProofRequired,
): ProofVerdict {
  const standings = machines
    .flatMap((machine) => promotionStatusOf(machine, { ...tip, soak }) ?? [])
    .sort((a, b) => ORDER.indexOf(a.standing) - ORDER.indexOf(b.standing) || a.host.localeCompare(b.host));
  const that = (effect: string): HostStatus[] => standings.filter(({ standing }) => EFFECTS[standing] === effect);
  const [against, delaying, abstaining, proved] = [that('blocks'), that('delays'), that('abstains'), that('proves')];
  const excuses = abstaining.length <= tolerate;
  const hosts = standings.map((each) => ({ ...each, excused: excuses && EFFECTS[each.standing] === 'abstains' }));

  const count = plural(proved.length, 'machine');
  const verdict = (state: ProofVerdict['state'], reason: string, hint: string | null = null): ProofVerdict => ({
    state,
    reason,
    hint,
    hosts,
  });

  if (against[0]?.standing === 'cut-off') {
    const hint = 'The commit may be the cause, and no fix can get there. To see why: papply fleet show HOST';
    const reason = `Since it was applied, runs have failed before they got code on ${namesOf(against)}.`;
    return verdict('blocked', reason, hint);
  }
  if (against.length > 0) {
    const again = against[0]?.standing === 'rejected' ? ', with --ignore-rejected' : '';
    const hint = `Push a fix. If the commit is not at fault, run it there again${again}.`;
    return verdict('blocked', `It failed on, or was rejected by, ${namesOf(against)}.`, hint);
  }
  const awaited = [...delaying, ...(excuses ? [] : abstaining)];
  if (awaited.length > 0) {
    // One that is only behind needs no excuse, but a little time.
    const isStuck =
      delaying.length === 0 && proved.length >= minHosts && !abstaining.some(({ standing }) => standing === 'behind');
    const hint = isStuck ? `To go on without that proof, give --tolerate ${abstaining.length}.` : null;
    return verdict('waiting', `It is not yet proved on ${namesOf(awaited)}.`, hint);
  }
  if (standings.length === 0) {
    const hint = 'A machine counts from its first run of that branch.';
    return verdict('waiting', `No machine follows ${tip.branch}.`, hint);
  }
  if (proved.length < minHosts)
    return verdict('waiting', `It is proved on ${count}, and --min-hosts asks for ${minHosts}.`);
  return verdict('proved', `It has been good on ${count}${soak > 0 ? ` for at least ${formatDuration(soak)}` : ''}.`);
}
