import * as z from 'zod/mini';
import { oneLine, shortCommit } from '../system/text/text.js';
import { openObject, text } from './fields.js';

/** A commit that went wrong on a machine. What it changed stays bad in later commits, until one answers it. */
export const badChange = openObject({
  commit: z.string(),
  /** What the machine had before it. It is unset if only the commit itself counts, as for a folder. */
  base: z.optional(text),
  /** Set if a person named the commit: what the machine was on at that time. */
  namedOn: z.optional(z.string()),
  /** The first few of the files that it changed, once the machine has looked. */
  files: z.optional(z.array(z.string())),
  /** The later commits that were found to have the change still, newest first. */
  carriers: z.optional(z.array(z.string())),
});
export type BadChange = z.infer<typeof badChange>;

/** Refreshes that failed. Puppet does not try them again, so a later run that goes well says nothing of them. */
export const failedRefresh = z.extend(badChange, { resources: z.array(z.string()) });
export type FailedRefresh = z.infer<typeof failedRefresh>;

/** Two bad changes with one key are answered by the same commits. */
export function badChangeKey({ commit, base, namedOn }: BadChange): string {
  return JSON.stringify({ commit, base, namedOn });
}

/** Whether `commit` is the bad one, or is known to have its change. */
export function isKnownToCarry(commit: string, change: BadChange): boolean {
  return commit.startsWith(change.commit) || change.carriers?.includes(commit) === true;
}

/** What a later commit can do about a bad change. It follows "until". */
export function answersText({ commit, base, files }: BadChange): string {
  if (base === undefined) return 'there is newer code';
  const names = files?.map((file) => oneLine(file, 100)) ?? [];
  const several = `one of its files${files ? `, such as ${names.slice(0, 2).join(' or ')}` : ''}`;
  const edit = files?.length === 0 ? 'any code' : names.length === 1 ? names[0] : several;
  return `a commit reverts it, changes ${edit}, or has "Fixes: ${oneLine(shortCommit(commit))}" in its message`;
}
