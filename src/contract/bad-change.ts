import * as z from 'zod/mini';
import { shortCommit } from '../system/text/text.js';
import { openObject, text } from './fields.js';

/** A commit that went wrong on a machine. What it changed stays bad in later commits, until one answers it. */
export const badChange = openObject({
  commit: z.string(),
  /** What the machine had before it. It is unset if only the commit itself counts, as for a folder. */
  base: z.optional(text),
  /** Set if a person named the commit: what the machine was on at that time. */
  namedOn: z.optional(z.string()),
  /** The later commits that were found to have the change still, newest first. */
  carriers: z.optional(z.array(z.string())),
});
export type BadChange = z.infer<typeof badChange>;

/** Refreshes that failed. Puppet does not try them again, so a later run that goes well says nothing of them. */
export const failedRefresh = z.extend(badChange, { resources: z.array(z.string()) });
export type FailedRefresh = z.infer<typeof failedRefresh>;

/** Whether `commit` is the bad one, or is known to have its change. */
export function isKnownToCarry(commit: string, change: BadChange): boolean {
  return commit.startsWith(change.commit) || change.carriers?.includes(commit) === true;
}

/** What a later commit can do about a bad change. It follows "until". */
export function answersText({ commit, base }: BadChange, files = 'one of its files'): string {
  const short = shortCommit(commit);
  if (base === undefined) return 'there is newer code';
  return `a commit reverts ${short}, changes ${files}, or has "Fixes: ${short}" in its message`;
}
