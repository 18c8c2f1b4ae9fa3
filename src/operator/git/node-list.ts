// Fetches the node list with the operator's own access. Nothing in their checkout is written.
import { join } from 'node:path';
import { type SignatureOptions, signaturesRequired, verifySignature } from '../../code/git/signature.js';
import { commitNamed } from '../../code/git/user-git.js';
import { DEFAULT_BRANCH, type NodeList, readNodeList } from '../../node-list/list.js';
import { pathsIn } from '../../state/paths.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { asFailure, Failure } from '../../system/failure.js';
import { initScratch, listBranches, type OperatorGit, operatorGit, read } from './operator-git.js';

export interface ListOptions extends Omit<SignatureOptions, 'paths'> {
  /** In place of the checkout's origin. */
  repo?: string;
  /** In the checkout, if that is not the current folder. */
  checkout?: string;
  /** The list's branch, if someone named it. Then it must be there. */
  nodes?: string;
  /** A commit of the list that the operator has read, and vouches for. */
  trust?: string;
}

/** Where the list is, and a scratch repository to fetch it into. */
export interface ListRemote {
  git: OperatorGit;
  branch: string;
  options: ListOptions;
  io: Io;
}

export function noList({ git, branch }: ListRemote): Failure {
  return new Failure('fetch', `${git.address} has no node list: there is no branch "${branch}".`, {
    kind: 'node-list',
    hint: 'Make one with "papply nodes init", or name its branch with --nodes.',
  });
}

export function isTrusted(commit: string, { trust = '' }: ListOptions): boolean {
  return trust.length >= 7 && commit.startsWith(trust);
}

/** Throws if signers are listed, and none of them signed the commit. */
export async function checkSigners({ git, options, io }: ListRemote, commit: string): Promise<void> {
  if (!signaturesRequired(options)) return;
  const scratch = join(git.gitDir, '..');
  const paths = pathsIn({ stateDir: scratch, runDir: scratch });
  await verifySignature([{ gitDir: git.gitDir, kind: 'commit', name: commit }], { ...options, paths }, io);
}

export async function fetchShallow(git: OperatorGit, refspec: string): Promise<void> {
  const fetch = (...flags: string[]): Promise<string> =>
    read(git, 'fetch', '--progress', '--no-tags', ...flags, 'origin', refspec);
  // A plain web server cannot leave out the history.
  await fetch('--depth=1').catch(() => fetch());
}

/** Fetches and reads the list at a ref of the origin. `tip` is any commit there. */
async function fetchList(remote: ListRemote, ref: string, tip: string): Promise<NodeList> {
  const { git, branch, options } = remote;
  await initScratch(git, tip);
  await fetchShallow(git, `+${ref}:refs/list`);
  const commit = (await read(git, 'rev-parse', 'refs/list')).trim();
  if (!isTrusted(commit, options)) {
    await checkSigners(remote, commit).catch((error: unknown) => {
      const failure = asFailure(error, 'verify');
      throw failure.with({ message: `The node list on ${branch} is refused. ${failure.message}` });
    });
  }
  return readNodeList(git.runWithInput, { branch, commit });
}

/** The list as it is on the server now, or undefined if it has no such branch. */
export async function fetchNodeList(remote: ListRemote): Promise<NodeList | undefined> {
  const tip = (await listBranches(remote.git)).get(remote.branch);
  return tip === undefined ? undefined : fetchList(remote, `refs/heads/${remote.branch}`, tip);
}

export function withListRemote<T>(options: ListOptions, io: Io, work: (remote: ListRemote) => Promise<T>): Promise<T> {
  return withScratch(io.emit, async (scratch) => {
    const git = await operatorGit(options.repo, scratch, io, options.checkout);
    return work({ git, branch: options.nodes ?? DEFAULT_BRANCH, options, io });
  });
}

/** Calls `work` with the list, whose files can be read only until that ends. */
export function withNodeList<T>(options: ListOptions, io: Io, work: (list: NodeList) => Promise<T> | T): Promise<T> {
  return withListRemote(options, io, async (remote) => {
    io.emit('step', 'Fetching the node list');
    const list = await fetchNodeList(remote);
    if (!list) throw noList(remote);
    return work(list);
  });
}

/** The same for a command that only reads. In an outage, or in a CI job with no login, the checkout's copy will do. */
export async function withLastKnownList<T>(
  options: ListOptions,
  io: Io,
  work: (list: NodeList) => Promise<T> | T,
): Promise<T> {
  let isFetched = false;
  try {
    return await withNodeList(options, io, (list) => {
      isFetched = true;
      return work(list);
    });
  } catch (error) {
    const { checkout, nodes = DEFAULT_BRANCH } = options;
    const { stage, kind, message } = asFailure(error, 'fetch');
    const ref = `refs/remotes/origin/${nodes}`;
    const isOutOfReach = !isFetched && stage === 'fetch' && kind !== 'node-list';
    const commit = isOutOfReach && checkout && (await commitNamed(checkout, ref, io));
    if (!commit) throw error;
    io.emit('warning', `Using the node list that this checkout last fetched. ${message}`);
    return withListRemote({ ...options, repo: checkout }, io, async (remote) =>
      work(await fetchList(remote, ref, commit)),
    );
  }
}
