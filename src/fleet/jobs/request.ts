import { looksLikeCommit } from '../../repo/refs.js';

/** What the user asks each host to apply, or to plan. */
export interface FleetRequest {
  branch?: string;
  environment?: string;
  ref?: string;
  noop?: boolean;
  tags?: readonly string[];
  skipTags?: readonly string[];
  fact?: Readonly<Record<string, string>>;
  /** Seconds to wait for a run in progress. */
  wait: number;
}

/** Each value is joined to its flag, so that one that begins with "-" stays a value. */
export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === '' ? [] : [`--${name}=${value}`];
}

/** Whether it names the tip of a branch, which a push would move. */
export function namesTip({ branch, environment, ref }: FleetRequest): boolean {
  return Boolean(branch || environment) && !ref;
}

/** The flags that choose the code. `commit` is the one that the fleet has settled on. */
export function codeArgs({ branch, environment, ref }: FleetRequest, commit?: string): string[] {
  return [...flag('branch', branch), ...flag('environment', environment), ...flag('ref', ref ?? commit)];
}

/** The flags that say how to apply it. */
export function puppetArgs({ tags = [], skipTags = [], fact = {} }: FleetRequest): string[] {
  return [
    ...flag('tags', tags.join(',')),
    ...flag('skip-tags', skipTags.join(',')),
    ...Object.entries(fact).flatMap((pair) => flag('fact', pair.join('='))),
  ];
}

/** Whether two names are the same, or are a short and a long form of one commit. */
export function sameRef(one: string, other: string): boolean {
  if (!looksLikeCommit(one) || !looksLikeCommit(other)) return one === other;
  const [a, b] = [one.toLowerCase(), other.toLowerCase()];
  return a.startsWith(b) || b.startsWith(a);
}
