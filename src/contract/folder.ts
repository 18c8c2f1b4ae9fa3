import * as z from 'zod/mini';
import { shortCommit } from '../system/text/text.js';

/** The folder that a snapshot was taken of, and what git said of it then. */
export const folderFacts = z.object({
  /** With the name of the machine in front, if `fleet` sent it. */
  path: z.string(),
  commit: z.optional(z.string()),
  branch: z.optional(z.string()),
  /** Whether it differed from that commit, or had none. */
  dirty: z.boolean(),
});
export type FolderFacts = z.infer<typeof folderFacts>;

const snapshotFacts = z.object({
  folder: folderFacts,
  /** Stands for the content, where other code has a commit: `snapshot-` and twelve hex digits. */
  name: z.string().check(z.regex(/^snapshot-[0-9a-f]{12}$/)),
  subject: z.string(),
});
export type SnapshotFacts = z.infer<typeof snapshotFacts>;

/** What `fleet` tells a host of the archive that it sends on stdin. */
export const archiveLabel = z.extend(snapshotFacts, { sha256: z.string() });

/** A snapshot on its way to a host, as a gzipped tar archive. */
export interface FolderArchive {
  label: z.infer<typeof archiveLabel>;
  bytes: Buffer;
}

/** Code as the ledger and the releases know it. For a folder, `commit` is the snapshot's name. */
interface Code {
  branch: string;
  commit: string;
  folder?: FolderFacts;
}

/** What JSON says of that code. A folder has a commit only if it is just that commit. */
export function publicFacts({ branch, commit, folder }: Code): {
  branch: string | null;
  commit: string | null;
  dir: string | null;
  dirty: boolean;
  snapshot: string | null;
  baseCommit: string | null;
} {
  if (!folder) return { branch, commit, dir: null, dirty: false, snapshot: null, baseCommit: null };
  const { path: dir, dirty, commit: baseCommit = null } = folder;
  return { branch: folder.branch ?? null, commit: dirty ? null : baseCommit, dir, dirty, snapshot: commit, baseCommit };
}

/** What follows a folder's path in a sentence: ` at 0b6e4a1`, ` (0b6e4a1 with uncommitted changes)` or nothing. */
export function folderState({ dirty, baseCommit }: { dirty: boolean; baseCommit?: string | null }): string {
  if (!baseCommit) return '';
  return dirty ? ` (${shortCommit(baseCommit)} with uncommitted changes)` : ` at ${shortCommit(baseCommit)}`;
}
