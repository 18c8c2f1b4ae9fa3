// Fetches the node list beside the code, and keeps what this machine needs of the last good one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, openBranch } from '../../node-list/branch.js';
import { readCollected } from '../../node-list/exports/collected.js';
import { Inventory } from '../../node-list/exports/inventory.js';
import { readEntries } from '../../node-list/exports/read.js';
import { readIdentity } from '../../node-list/key-file.js';
import { readNodeList } from '../../node-list/list.js';
import { type Membership, membership, membershipIn } from '../../node-list/membership.js';
import { nodeKeyOf } from '../../node-list/signing.js';
import type { Paths } from '../../state/paths.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { asFailure, during, Failure } from '../../system/failure.js';
import { ensureDir, tryRead } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { tryReadJson, writeJson } from '../../system/text/json.js';
import { didYouMean } from '../../system/text/text.js';
import { updateRefs } from '../git/cache-refs.js';
import { tryGit } from '../git/git.js';
import { commitIn } from '../git/git-dir.js';
import { mirrorOf, withRepair } from '../git/mirror.js';
import { noRefs } from '../git/refs.js';
import { originOf, type Repository } from '../git/repository.js';
import { type SignatureOptions, signaturesRequired, verifySignature } from '../git/signature.js';
import { ensureFetched } from './git-resolve.js';
import { refuseMovedBack } from './moved-back.js';

export interface NodeListOptions extends SignatureOptions {
  nodes?: string;
  keyFile: string;
}
type Options = NodeListOptions & { nodes: string; repo?: string; isClone?: boolean };

/** Keeps the last good list in the cache, whatever becomes of its branch. */
const lastGoodRef = (branch: string): string => `refs/nodes/${keyOf(branch)}`;

/** Each list has its own, so that a try with another does not replace the usual one. */
function fileOf(options: Pick<Options, 'nodes' | 'repo'>, { nodeLists }: Paths): string {
  return join(nodeLists, `${keyOf(originOf(options), options.nodes)}.json`);
}

/** A damaged key is reported when a secret needs it. */
const identityOf = ({ keyFile }: Options): string | undefined => orUndefined(() => readIdentity(keyFile));

function madeWith(options: Options): string {
  return keyOf(
    identityOf(options),
    [options.allowedSigners, options.gpgKeyring].map((file) => file && (tryRead(file) ?? '')),
  );
}

/** Undefined if there is none, or if the machine's key or the list of signers has changed since. */
export function keptMembership(options: Options): Membership | undefined {
  const kept = tryReadJson(fileOf(options, options.paths), membership);
  return kept?.madeWith === madeWith(options) ? kept : undefined;
}

async function verify(repo: Repository, commit: string, options: Options): Promise<void> {
  const { nodes: branch } = options;
  const last = await commitIn(repo.mirror, lastGoodRef(branch));
  try {
    await verifySignature([{ gitDir: repo.mirror, kind: 'commit', name: commit }], options, repo.io);
    if (last) await refuseMovedBack(repo, { branch, environment: branch, commit, found: 'tip' }, last);
  } catch (error) {
    const failure = asFailure(error, 'verify');
    if (failure.stage !== 'verify') throw failure;
    const hint = failure.kind === 'moved-back' ? 'Push its newer commit again, or a new signed one.' : failure.hint;
    throw failure.with({
      kind: 'node-list',
      message: `The node list on ${branch} is refused. ${failure.message}`,
      hint,
    });
  }
}

const gitOfMirror =
  (mirror: string, io: Io): Git =>
  (args, input) =>
    tryGit(['--git-dir', mirror, ...args], { io, input });

let lastRead: { commit: string; inventory: Inventory } | undefined;

/** The exports and facts of a list that is in the cache, if it has any. One run reads them only once. */
export async function inventoryAt(
  { commit, shared }: Membership,
  options: Options,
  io: Io,
): Promise<Inventory | undefined> {
  if (!shared) return undefined;
  if (lastRead?.commit !== commit) {
    const git = gitOfMirror(mirrorOf(options.paths.mirrors, originOf(options)), io);
    const entries = await readEntries(await openBranch(git, { branch: options.nodes, commit }));
    lastRead = { commit, inventory: new Inventory(shared, entries) };
  }
  return lastRead.inventory;
}

/** Checks a commit of the list that is in the cache, and makes it the last good one. */
async function adopt(repo: Repository, commit: string, options: Options): Promise<Membership> {
  const { mirror, io } = repo;
  if (signaturesRequired(options)) await verify(repo, commit, options);
  const identity = identityOf(options);
  const [list, key] = await Promise.all([
    readNodeList(gitOfMirror(mirror, io), { branch: options.nodes, commit }),
    identity && nodeKeyOf(identity).catch(ignore),
  ]);
  const own = await membershipIn(list, key, madeWith(options));
  // A damaged entry makes it no good list, but only for a machine that collects.
  if (readCollected(repo.paths)?.answers) await inventoryAt(own, options, io);
  await updateRefs(mirror, [[lastGoodRef(options.nodes), commit]], io);
  ensureDir(repo.paths.nodeLists);
  writeJson(fileOf(options, repo.paths), own);
  return own;
}

/** The last good list. It uses no network. */
export function lastMembership(repo: Repository, options: Options): Promise<Membership> {
  return during('fetch', async () => {
    const kept = keptMembership(options);
    if (kept) return kept;
    const commit = await commitIn(repo.mirror, lastGoodRef(options.nodes));
    if (commit) return adopt(repo, commit, options);
    throw new Failure('fetch', `The node list on ${options.nodes} has not been fetched to this machine yet.`, {
      kind: 'node-list',
      hint: 'Run "papply fetch" while the repository is reachable.',
    });
  });
}

function noBranch({ url }: Repository, { nodes: branch, isClone }: Options, names: Iterable<string>): Failure {
  const fix = isClone ? 'Make the folder a git clone that has fetched it' : 'Make it with "papply nodes init"';
  return new Failure('fetch', `${url} has no node list: there is no branch "${branch}".`, {
    kind: 'node-list',
    hint: didYouMean(branch, names) ?? `${fix}, or take "nodes" out of the config.`,
  });
}

/** The list as the server has it now. If the server cannot be asked, the last one serves. */
export async function fetchMembership(repo: Repository, options: Options, isPoll: boolean): Promise<Membership> {
  const { nodes: branch } = options;
  try {
    const isPlainFolder = options.isClone && !existsSync(join(options.repo ?? '', '.git'));
    const { branches } = isPlainFolder ? noRefs() : await repo.list('branches');
    const tip = branches.get(branch);
    if (!tip) throw noBranch(repo, options, branches.keys());
    const kept = keptMembership(options);
    // The exports are read from the cache, which a repair may have emptied. A poll sees that without starting git.
    const isCached = async (): Promise<boolean> =>
      (isPoll && existsSync(join(repo.mirror, lastGoodRef(branch)))) || Boolean(await commitIn(repo.mirror, tip));
    if (kept?.commit === tip && (!kept.shared || (await isCached()))) return kept;
    return await withRepair(repo.mirror, repo.io, async () => {
      const { commit } = await ensureFetched(repo, { branch, environment: branch, commit: tip, found: 'tip' });
      return adopt(repo, commit, options);
    });
  } catch (error) {
    repo.io.signal.throwIfAborted();
    const failure = asFailure(error, 'fetch');
    const last =
      failure.kind !== 'node-list' && failure.kind !== 'disk' && (await lastMembership(repo, options).catch(ignore));
    if (!last) throw failure.with({ noFallback: false });
    repo.io.emit('warning', `Using the last node list, since the newest is not available. ${failure.message}`);
    return last;
  }
}
