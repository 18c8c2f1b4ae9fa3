import type { FolderFacts } from '../../contract/folder.js';
import type { Pin } from '../../contract/hold.js';
import type { BranchFrom } from '../../contract/run-record.js';
import type { Membership } from '../../node-list/membership.js';
import type { History } from '../../rules/bad-change.js';
import type { ReleaseRef } from '../../state/ledger/shape.js';
import { keyOf } from '../../system/hash.js';
import type { Refs } from '../git/refs.js';
import type { SignatureOptions } from '../git/signature.js';
import type { PuppetfileMode } from '../release/puppetfile.js';
import type { BranchChoice } from './branches.js';

/** The code that is asked for, and who asks. */
export interface Request extends BranchChoice {
  /** A tag or commit. It chooses only the commit. */
  ref?: string;
  from: BranchFrom;
}

/** One commit, and the names that it is applied under. */
export interface Revision {
  branch: string;
  environment: string;
  commit: string;
  /** The tag that was asked for, whose signature counts too. */
  tag?: string;
  /** The tip of the branch, if the server was asked. */
  tip?: string;
  /** How it was found: as the branch's tip on the remote, by name on the remote, or without the network. */
  found: 'tip' | 'ref' | 'here';
  /** For a pinned commit, its release that was last applied. A later one may have newer modules. */
  pinnedRelease?: string;
  /** Set for a folder. `commit` is then the name of its content, and `branch` that of the environment. */
  folder?: FolderFacts;
}

/** A finished, verified checkout, and the names that it is applied under. */
export interface Release extends ReleaseRef, Pick<Revision, 'tip'> {
  dir: string;
  subject: string;
  author?: string;
  /** The versions of the modules that the Puppetfile leaves open, so that another machine may get others. */
  unpinnedModules?: Record<string, string>;
}

/** What messages call a release: its branch, or the folder that it is a snapshot of. */
export function releaseName({ folder, branch }: ReleaseRef): string {
  return folder?.path ?? branch;
}

export interface ReleaseOptions extends SignatureOptions {
  subdir?: string;
  puppetfile: PuppetfileMode;
  offline: boolean;
}

/** Stands for the settings that shape a release. */
export const recipeOf = (options: ReleaseOptions): string => keyOf(options.subdir, options.puppetfile);

/** Where code comes from. */
export interface Source {
  /** The address, with no secret in it. */
  origin: string;
  /** What to show while code is taken from it: `Fetching gitlab:puppet.git`. */
  step: string;
  /** The names that the server has now. */
  list(): Promise<Refs>;
  /** What a name stands for, without fetching. A branch wins over a tag, and a tag over a commit that is here. */
  identify(name: string): Promise<Pick<Pin, 'kind' | 'commit'> | undefined>;
  /** The branch and environment that a request means, as far as this machine can tell by itself. */
  namesOf(request: Request): Promise<Required<BranchChoice> | undefined>;
  /** Cheap, so that a run with nothing to do can stop here. */
  resolve(request: Request): Promise<Revision>;
  /** Fetches, verifies, builds and stores. `refresh` also looks for modules that have moved on their branches. */
  prepare(revision: Revision, refresh: boolean): Promise<Release>;
  /** A release that was made before, verified again. It uses no network. */
  reopen(ref: ReleaseRef): Promise<Release>;
  /** The whole history of a revision's branch, which is fetched unless the revision was found here. A folder has none. */
  history?(revision: Pick<Revision, 'branch' | 'found'>): Promise<History>;
  /**
   * What the node list holds for this machine: on the server, or else as it last was. It is there only with `nodes`.
   * `poll` is the newest too, for a run that will read no exports unless the list has changed.
   */
  membership?(which: 'newest' | 'poll' | 'last'): Promise<Membership>;
  /** Throws if a revision is older than the commit `applied`. It is there only if signatures are required. */
  refuseMovedBack?(revision: Revision, applied: string): Promise<void>;
}
