import { looksLikeCommit } from '../../../code/git/refs.js';
import type { FolderArchive } from '../../../contract/folder.js';
import { startedByArgument } from '../../../contract/started-by.js';
import { operatorName } from '../../../system/process/environment.js';

/** What the user asks each host to apply, or to plan. */
export interface FleetRequest {
  branch?: string;
  environment?: string;
  ref?: string;
  /** A folder to send, in place of a branch. */
  archive?: FolderArchive;
  allowUnsigned?: boolean;
  ignoreDisabled?: boolean;
  ignoreRejected?: boolean;
  ignoreWindow?: boolean;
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

export function toggle(name: string, isOn: boolean | undefined): string[] {
  return isOn ? [`--${name}`] : [];
}

/** Names the person at the controller, since a host sees only the login. */
export function startedByFlag(): string {
  return startedByArgument({ trigger: 'fleet', user: operatorName() });
}

/** Whether it names the tip of a branch, which a push would move. */
export function namesTip({ branch, environment, ref, archive }: FleetRequest): boolean {
  return Boolean(branch || environment) && !ref && !archive;
}

/** The flags that choose the code. `commit` is the one that the fleet has settled on. */
export function codeArgs(request: FleetRequest, commit?: string): string[] {
  const { branch, environment, ref, archive, allowUnsigned } = request;
  if (archive) {
    const folder = [...flag('dir', archive.label.folder.path), ...flag('parcel', JSON.stringify(archive.label))];
    return [...folder, ...flag('environment', environment), ...toggle('allow-unsigned', allowUnsigned)];
  }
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
