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
import { formatDuration, secondsSince } from '../../system/time/duration.js';
import { namesOf, objectionReasons, type Reason, stuckReasons, wayPast } from './reasons.js';

export interface ProofRequired {
  /** Seconds. */
  soak: number;
  minHosts: number;
  tolerate: number;
  /** The command line, for advice that adds to it. */
  command: readonly string[];
}

export type HostVerdict = Pick<HostStatus, 'host' | 'installation' | 'standing' | 'detail' | 'soaked'> & {
  excused: boolean;
};

export interface ProofVerdict {
  /** All that keeps the commit where it is. With none, it is proved. */
  reasons: Reason[];
  /** The machines that count, worst first. */
  hosts: HostVerdict[];
  /** Those that have proved it, or are on the way to. */
  canaries: PromotionHost[];
}

type Counted = HostStatus & { machine: PromotionHost };

const ORDER = Object.keys(EFFECTS);

const isExcusable = ({ standing, began }: HostStatus): boolean => EFFECTS[standing] === 'abstains' && !began;

/** A wait can have no end although each machine is at work. Each is timed by its own clock. */
function endlessWait(canaries: readonly Counted[], { commit, soak, brings }: Candidate): Reason[] {
  const isOvertaken = ({ machine: { status } }: Counted): boolean => {
    if (!status || soak === 0) return false;
    const { tried, failedOn } = status.evidence;
    const waiting = tried.filter((each) => brings(each.commit) && !failedOn.includes(each.commit));
    const span = secondsSince(waiting.at(-1)?.at ?? '', Date.parse(waiting[0]?.at ?? ''));
    return waiting.length === TRIED_KEPT && span / (TRIED_KEPT - 1) <= soak + status.interval;
  };
  const isOverdue = ({ machine: { status, lastActiveAt } }: Counted): boolean => {
    const began = status?.evidence.tried.find((each) => each.commit === commit)?.at ?? '';
    return secondsSince(began, Date.parse(lastActiveAt ?? '')) > soak + PATIENCE;
  };
  if (canaries.some(isOvertaken)) {
    const text = `${TRIED_KEPT} pushes in a row each came before the previous one had finished its soak.`;
    return [
      { effect: 'stuck', text, hint: `Pause the pushes for more than ${formatDuration(soak)}, or lower --soak.` },
    ];
  }
  const text = `It has waited for more than ${formatDuration(PATIENCE)} beyond its soak.`;
  return canaries.some(isOverdue) ? [{ effect: 'stuck', text, hint: null }] : [];
}

function tooFew(count: number, { branch }: Candidate, { minHosts }: ProofRequired): Reason[] {
  if (count >= minHosts) return [];
  const [text, hint] =
    count === 0
      ? [
          `No machine follows ${branch}, or none that counts.`,
          `Set "branch: ${branch}" on one. It counts from its first run.`,
        ]
      : [
          `Only ${plural(count, 'machine')} can test it, and --min-hosts asks for ${minHosts}.`,
          `Let more machines follow ${branch}, or give --min-hosts ${count}.`,
        ];
  return [{ effect: 'stuck', text, hint }];
}

/** What each machine means for the promotion. One that is `spared` will not prove it, and --tolerate has room for it. */
function byPart(
  counted: readonly Counted[],
  tolerate: number,
): Record<'against' | 'proved' | 'coming' | 'stuck' | 'spared', Counted[]> {
  const parts: ReturnType<typeof byPart> = { against: [], proved: [], coming: [], stuck: [], spared: [] };
  const hasRoom = counted.filter((each) => each.stuck && isExcusable(each)).length <= tolerate;
  for (const each of counted) {
    if (each.objections) parts.against.push(each);
    else if (each.standing === 'proved') parts.proved.push(each);
    else if (!each.stuck) parts.coming.push(each);
    else parts[hasRoom && isExcusable(each) ? 'spared' : 'stuck'].push(each);
  }
  return parts;
}

/** Whether the machines have proved the tip of a branch. Time alone proves nothing, so this reads no clock. */
export async function verdictOn(
  candidate: Candidate,
  machines: readonly PromotionHost[],
  demands: ProofRequired,
): Promise<ProofVerdict> {
  const { tolerate, minHosts, command } = demands;
  const counted: Counted[] = [];
  for (const machine of machines) {
    const status = await promotionStatusOf(machine, candidate);
    const { installation, acceptance } = machine;
    if (status) counted.push({ ...status, installation, acceptance, machine });
  }
  counted.sort((a, b) => ORDER.indexOf(a.standing) - ORDER.indexOf(b.standing) || a.host.localeCompare(b.host));
  const { against, proved, coming, stuck, spared } = byPart(counted, tolerate);
  const excuses = counted.filter(isExcusable).length <= tolerate;
  const isExcused = (each: HostStatus): boolean => excuses && isExcusable(each);
  const canaries = [...proved, ...coming];
  const awaited = against.length > 0 ? [] : coming.filter((each) => proved.length < minHosts || !isExcused(each));
  // Nobody can ask a machine that is gone to lift what it holds against the commit.
  const gone = against.filter(({ earlier, machine }) => !earlier && machine.stale);
  const inTheWay = [...stuck, ...gone];
  const removable = gone.flatMap((each): Counted[] => (each.acceptance ? [{ ...each, standing: 'silent' }] : []));

  const reasons: Reason[] = [
    ...objectionReasons(against),
    ...stuckReasons([...stuck, ...removable]),
    ...(inTheWay.length > 0 ? [wayPast(inTheWay, command)] : []),
    ...tooFew(counted.length - spared.length, candidate, demands),
    ...(awaited.some(({ onSchedule }) => !onSchedule) ? endlessWait(canaries, candidate) : []),
  ];
  if (awaited.length > 0)
    reasons.push({ effect: 'waiting', text: `It has not yet passed on ${namesOf(awaited)}.`, hint: null });
  const hosts = counted.map((each): HostVerdict => {
    const { host, installation, standing, soaked, began } = each;
    const detail =
      each.detail ?? (began && tolerate > 0 ? 'not excused, since it began to apply this code' : undefined);
    return { host, installation, standing, detail, soaked, excused: isExcused(each) };
  });
  return { reasons, hosts, canaries: canaries.map(({ machine }) => machine) };
}
