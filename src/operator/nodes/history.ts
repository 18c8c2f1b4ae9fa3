// The list's tip alone does not show who has had a key. A revert or a forced push can hide that.
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { signaturesRequired } from '../../code/git/signature.js';
import { type Group, type NodeList, readNodeList } from '../../node-list/list.js';
import { defaultPlaces } from '../../settings/resolve.js';
import { bestEffort } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import { ensureDir } from '../../system/files/files.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { keyOf } from '../../system/hash.js';
import { jsonText, tryReadJson } from '../../system/text/json.js';
import { shortCommit } from '../../system/text/text.js';
import { fetchNodeList, isTrusted, type ListRemote, noList } from '../git/node-list.js';
import { read } from '../git/operator-git.js';
import { SEAL, signatureOf } from './commit.js';
import { Grants } from './grants.js';

/** git takes the last for no limit. */
const DEPTHS = [4, 32, 256, 2 ** 31 - 1];

/** Fetches more and more of the list's history, until `find` has an answer. */
export async function searchHistory<T>(
  { git, branch }: ListRemote,
  find: () => Promise<T | undefined>,
): Promise<T | undefined> {
  for (const depth of DEPTHS) {
    const found = await find();
    if (found || (await read(git, 'rev-parse', '--is-shallow-repository')).trim() === 'false') return found;
    await read(git, 'fetch', '--progress', '--no-tags', `--depth=${depth}`, 'origin', `refs/heads/${branch}`);
  }
  return find();
}

const SEALS = `--format=%H %T %(trailers:key=${SEAL},valueonly,separator=%x20)`;
const SEALED = /^(\w+) (\w+) \2$/m;

export async function isSealed({ git }: ListRemote, commit: string): Promise<boolean> {
  return SEALED.test(await read(git, 'log', '-1', SEALS, commit));
}

/** The last list that papply itself wrote, or else the first. It is `tip`, unless someone has edited that by hand. */
export async function sealedList(remote: ListRemote, tip: NodeList): Promise<NodeList> {
  const { git, branch } = remote;
  const log = (): Promise<string> => read(git, 'log', '--first-parent', SEALS, tip.commit);
  const sealed = await searchHistory(remote, async () => SEALED.exec(await log())?.[1]);
  const commit = sealed ?? (await log()).trimEnd().split('\n').at(-1)?.split(' ')[0] ?? tip.commit;
  return commit === tip.commit ? tip : readNodeList(git.runWithInput, { branch, commit });
}

/** The commit that this operator last went by, and the keys that have signed the list. */
const seen = z.object({ commit: z.string(), signers: z.array(z.string()) });

function seenFile({ git, branch }: ListRemote): string {
  return join(defaultPlaces(true).stateDir, 'seen-node-lists', `${keyOf(git.address, branch)}.json`);
}

export async function remember(remote: ListRemote, commit: string): Promise<void> {
  const file = seenFile(remote);
  const { key } = await signatureOf(remote, commit);
  const signers = key ? [...new Set([key, ...(tryReadJson(file, seen)?.signers ?? [])])] : [];
  bestEffort("note the node list's commit", remote.io.emit, () => {
    ensureDir(dirname(file));
    writeAndSweep(file, jsonText({ commit, signers }));
  });
}

async function requireContinuity(remote: ListRemote, commit: string, last: z.infer<typeof seen>): Promise<void> {
  const { git, branch, options } = remote;
  const trust = `--trust ${shortCommit(commit)}`;
  const hasLast = async (): Promise<boolean> => (await read(git, 'rev-list', commit)).includes(last.commit);
  if (!(await searchHistory(remote, hasLast))) {
    const message = `The node list on ${branch} has lost the commit ${shortCommit(last.commit)}, so a machine that is not on it may have keys.`;
    const hint = `Push that commit again. Or add ${trust}, and give the groups that it changed new keys with "papply nodes rekey".`;
    throw new Failure('verify', message, { hint });
  }
  if (last.signers.length === 0 || signaturesRequired(options)) return;
  const { isTrustedByGit, key } = await signatureOf(remote, commit);
  if (isTrustedByGit || last.signers.includes(key)) return;
  throw new Failure('verify', `The node list on ${branch} was signed, and now has no signature that your git trusts.`, {
    hint: `Name your admins' keys with --allowed-signers or --gpg-keyring. Or read the new commits, and add ${trust}.`,
  });
}

/** The list on the server. It throws unless that follows from the one that this operator last went by. */
export async function fetchFollowingList(remote: ListRemote): Promise<NodeList | undefined> {
  // Before the fetch, since another command may note a newer commit meanwhile.
  const last = tryReadJson(seenFile(remote), seen);
  const list = await fetchNodeList(remote);
  if (!list || list.commit === last?.commit) return list;
  if (last && !isTrusted(list.commit, remote.options)) await requireContinuity(remote, list.commit, last);
  await remember(remote, list.commit);
  return list;
}

/** The list as it is now. It throws if someone whom that does not show could open a new value. */
export async function listToEncryptFor(remote: ListRemote): Promise<NodeList> {
  remote.io.emit('step', 'Fetching the node list');
  const tip = await fetchFollowingList(remote);
  if (!tip) throw noList(remote);
  const sealed = await sealedList(remote, tip);
  if (sealed === tip) return tip;
  const hasItsKeys = ([name, { publicKeys }]: [string, Group]): boolean =>
    publicKeys.join() === sealed.groups.get(name)?.publicKeys.join();
  if ([...tip.groups].every(hasItsKeys) && new Grants(sealed, tip).plan.rotated.length === 0) return tip;
  throw new Failure('verify', `The node list on ${tip.branch} was edited by hand, and its keys must change first.`, {
    hint: 'An admin can run: papply nodes rekey',
  });
}
