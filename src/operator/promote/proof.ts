import { TRIED_KEPT } from '../../rules/evidence.js';
import {
  type Candidate,
  EFFECTS,
  type HostStatus,
  PATIENCE,
  type PromotionHost,
  promotionStatusOf,
} from '../../rules/promotion.js';
import { plural } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import { namesOf, objectionReasons, type Reason, stuckReasons, wayPast } from './reasons.js';

export interface ProofRequired {
  /** Seconds. */
  soak: number;
  minHosts: number;
  tolerate: number;
  /** The command line, for advice that adds to it. */
  command: readonly string[];
}

export type HostVerdict = Pick<HostStatus, 'host' | 'standing' | 'detail' | 'soaked'> & {
  excused: boolean;
  installation?: string;
};

export interface ProofVerdict {
  /** All that keeps the commit where it is. With none, it is proved. */
  reasons: Reason[];
  /** The machines that count, worst first. */
  hosts: HostVerdict[];
  /** Those that have proved it, or are on the way to. */
  canaries: PromotionHost[];
}

const ORDER = Object.keys(EFFECTS);

const isExcusable = ({ standing, began }: HostStatus): boolean => EFFECTS[standing] === 'abstains' && !began;

/** A wait can have no end although each machine is at work. Each is timed by its own clock. */
function endlessWait(canaries: readonly PromotionHost[], { commit, soak, brings }: Candidate): Reason | undefined {
  const isOvertaken = ({ status }: PromotionHost): boolean =>
    status?.evidence.tried.filter((each) => brings(each.commit)).length === TRIED_KEPT &&
    status.evidence.failedOn.every((each) => !brings(each));
  if (canaries.some(isOvertaken)) {
    const text = `${TRIED_KEPT} pushes in a row have each come before the one before was proved.`;
    return { effect: 'stuck', text, hint: `Pause the pushes for more than ${formatDuration(soak)}, or lower --soak.` };
  }
  const waitedBy = ({ status, lastActiveAt }: PromotionHost): number =>
    (Date.parse(lastActiveAt ?? '') -
      Date.parse(status?.evidence.tried.find((each) => each.commit === commit)?.at ?? '')) /
    1000;
  if (!canaries.some((each) => waitedBy(each) > soak + PATIENCE)) return undefined;
  return {
    effect: 'stuck',
    text: `It has waited for more than ${formatDuration(PATIENCE)} beyond its soak.`,
    hint: null,
  };
}

function countReason(counted: number, { branch }: Candidate, { minHosts }: ProofRequired): Reason | undefined {
  if (counted >= minHosts) return undefined;
  if (counted === 0)
    return {
      effect: 'stuck',
      text: `No machine follows ${branch}, or none that can prove it.`,
      hint: `Set "branch: ${branch}" on one. It counts from its first run.`,
    };
  const text = `It can be proved on ${plural(counted, 'machine')}, and --min-hosts asks for ${minHosts}.`;
  return { effect: 'stuck', text, hint: `Let more machines follow ${branch}, or give --min-hosts ${counted}.` };
}

/** Whether the machines have proved the tip of a branch. Time alone proves nothing, so this reads no clock. */
export async function verdictOn(
  candidate: Candidate,
  machines: readonly PromotionHost[],
  demands: ProofRequired,
): Promise<ProofVerdict> {
  const counted: (HostStatus & { machine: PromotionHost })[] = [];
  for (const machine of machines) {
    const status = await promotionStatusOf(machine, candidate);
    if (status) counted.push({ ...status, machine });
  }
  counted.sort((a, b) => ORDER.indexOf(a.standing) - ORDER.indexOf(b.standing) || a.host.localeCompare(b.host));
  const excusable = counted.filter(isExcusable);
  const isExcused = (each: HostStatus): boolean => excusable.length <= demands.tolerate && isExcusable(each);
  const proved = counted.filter(({ standing }) => standing === 'proved');
  const awaited = counted.filter((each) => !each.objections && each.standing !== 'proved' && !isExcused(each));
  // Once the others have caught up, --tolerate may be enough for those that cannot.
  const lasting = excusable.filter(({ stuck }) => stuck);
  const stuck = awaited.filter((each) => each.stuck && !(isExcusable(each) && lasting.length <= demands.tolerate));
  const coming = counted.filter((each) => !each.objections && !each.stuck && each.standing !== 'proved');
  const canaries = [...proved, ...coming].map(({ machine }) => machine);

  const against = objectionReasons(counted);
  const reasons = [...against, ...stuckReasons(stuck)];
  const tooFew = reasons.length === 0 && countReason(canaries.length, candidate, demands);
  if (tooFew) reasons.push(tooFew);
  const waitedFor = proved.length < demands.minHosts ? coming : coming.filter((each) => !isExcused(each));
  const endless =
    against.length === 0 && waitedFor.some(({ onSchedule }) => !onSchedule) && endlessWait(canaries, candidate);
  if (against.length === 0 && waitedFor.length > 0)
    reasons.push({ effect: 'waiting', text: `It is not yet proved on ${namesOf(waitedFor)}.`, hint: null });
  if (endless) reasons.push(endless);
  const blockers = [
    ...stuck,
    ...counted.filter(({ objections, earlier, machine }) => objections && (earlier || machine.stale)),
  ];
  if (blockers.length > 0) reasons.push(wayPast(blockers, demands.command));

  const hosts = counted.map((each): HostVerdict => {
    const { host, standing, detail, soaked, machine } = each;
    return {
      host,
      ...(machine.twin && { installation: machine.installation }),
      standing,
      detail,
      soaked,
      excused: isExcused(each),
    };
  });
  return { reasons, hosts, canaries };
}
