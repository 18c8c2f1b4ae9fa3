import { readEntries } from '../../node-list/exports/read.js';
import { type NodeList, readNodeList } from '../../node-list/list.js';
import { ignore } from '../../system/best-effort.js';
import { sleep } from '../../system/time/duration.js';
import type { ListRemote } from '../git/node-list.js';
import { pushTo } from '../git/push.js';
import type { FileChange } from './commit.js';
import { fetchFollowingList, remember } from './history.js';

const MAX_TRIES = 10;

/** Pushes a commit, and never by force. If someone else was quicker, it returns their list to start again from. */
export async function pushList(
  remote: ListRemote,
  { commit, parent, tries, files }: { commit: string; parent?: string; tries: number; files: readonly FileChange[] },
): Promise<NodeList | undefined> {
  const { git, branch, io } = remote;
  const written = new Set(files.map(([path]) => path));
  // No list is pushed that machines would refuse.
  const list = await readNodeList(git.runWithInput, { branch, commit });
  await readEntries(list, { among: written });
  const failure = await pushTo(git, branch, commit);
  if (failure) await sleep(Math.random() * 0.2 * tries, io.signal);
  const now = failure && (await fetchFollowingList(remote).catch(ignore));
  // The server may have taken the push, and then lost the connection.
  if (!failure || now?.commit === commit) {
    await remember(remote, commit);
    return undefined;
  }
  if (!now || now.commit === parent || tries === MAX_TRIES) throw failure;
  io.emit('notice', 'Someone else has just changed the list, so this starts again from theirs.');
  return now;
}
