// What there is to tell, given what was told before.
import { headline } from '../../system/text/text.js';
import type { FetchedBranch } from '../promote/branches.js';
import type { PromotionStep } from '../promote/step.js';

export type EventKind =
  | 'failing'
  | 'rolled-back'
  | 'silent'
  | 'recovered'
  | 'waiting'
  | 'promoted'
  | 'blocked'
  | 'stuck'
  | 'exports-failing'
  | 'error';

/** `about` names what is no machine: a promotion's branches, or a command. */
export interface FleetEvent {
  kind: EventKind;
  host?: string;
  about?: string;
  commit?: string | null;
  subject?: string | null;
  author?: string | null;
  cause?: string | null;
}

/** What was last told of each subject. */
export type Told = Map<string, string>;

/** Brings `told` up to date, and gives what is new. */
export type News = (told: Told) => FleetEvent[];

/** Notes the state of a subject, and gives the event if that is a change. */
export function once(told: Told, subject: string, state: string, event: FleetEvent): FleetEvent[] {
  if (told.get(subject) === state) return [];
  told.set(subject, state);
  return [event];
}

export function forget(told: Told, prefix: string, isStillThere: (name: string) => boolean): void {
  for (const subject of told.keys())
    if (subject.startsWith(prefix) && !isStillThere(subject.slice(prefix.length))) told.delete(subject);
}

const aboutStep = ({ from, to }: PromotionStep): string => `${from} → ${to}`;

function awaitCommit(step: PromotionStep, told: Told): void {
  told.set(`promotion ${aboutStep(step)}`, `awaits ${step.commit}`);
}

/** An awaited commit that the later branch now has was promoted too: by someone else, or by a run that was killed. */
function arrival(step: PromotionStep, stages: readonly FetchedBranch[], told: Told): FleetEvent[] {
  const about = aboutStep(step);
  const later = step.state === 'level' ? { ...step, tip: step.commit } : stages.find(({ name }) => name === step.to);
  if (!later || told.get(`promotion ${about}`) !== `awaits ${later.tip}`) return [];
  const { tip: commit, subject } = later;
  return once(told, `promotion ${about}`, commit, { kind: 'promoted', about, commit, subject });
}

function newsOfStep(step: PromotionStep, told: Told): FleetEvent[] {
  const { commit, subject, state, stuck, outage, reasons } = step;
  const about = aboutStep(step);
  const trouble = state === 'blocked' ? state : stuck && 'stuck';
  if (!trouble) for (const kind of ['blocked', 'stuck', 'outage']) told.delete(`${kind} ${about}`);
  if (state === 'promoted') return once(told, `promotion ${about}`, commit, { kind: state, about, commit, subject });
  if (state !== 'level') awaitCommit(step, told);
  if (!trouble) return [];
  const cause = reasons.flatMap(({ effect, text }) => (effect === trouble ? text.replace(/\n.*/s, '') : [])).join(' ');
  // An outage has its own subject, or it would hide a real block of the same commit.
  return once(told, `${outage ? 'outage' : trouble} ${about}`, commit, {
    kind: trouble,
    about,
    commit,
    subject,
    cause,
  });
}

/** `stages` are as they were before any push. */
export function promotionNews(steps: readonly PromotionStep[], stages: readonly FetchedBranch[] = []): News {
  return (told) => steps.flatMap((step) => [...arrival(step, stages, told), ...newsOfStep(step, told)]);
}

/** Notes the commits that are about to be pushed, so that the next run tells of them if this one is killed. */
export function pushNews(steps: readonly PromotionStep[], stages: readonly FetchedBranch[]): News {
  return (told) => {
    const arrivals = steps.flatMap((step) => arrival(step, stages, told));
    for (const step of steps) awaitCommit(step, told);
    return arrivals;
  };
}

/** `problems` are all the machines whose exports could not be updated. */
export function exportNews(problems: readonly { host: string; cause: string }[]): News {
  return (told) => {
    const hosts = new Set(problems.map(({ host }) => host));
    forget(told, 'exports ', (host) => hosts.has(host));
    return problems.flatMap((each) =>
      once(told, `exports ${each.host}`, 'failing', { kind: 'exports-failing', ...each }),
    );
  };
}

/** Whether a command itself works. If it does not, no other news would come. */
export function commandNews(command: string, problem: string | undefined): News {
  const [subject, about] = [`command ${command}`, `papply ${command}`];
  return (told) => {
    const was = told.get(subject);
    told.delete(subject);
    if (!problem) return was === 'told' ? [{ kind: 'recovered', about }] : [];
    // A server that was away for a moment is not worth two messages from each command.
    told.set(subject, was ? 'told' : 'failed once');
    return was === 'failed once' ? [{ kind: 'error', about, cause: headline(problem) }] : [];
  };
}
