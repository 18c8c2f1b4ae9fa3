// A bad commit reaches the machines one by one, so no single update may see much of what it takes away.
import { openBranch } from '../../node-list/branch.js';
import type { Entry } from '../../node-list/exports/entry.js';
import { readEntries } from '../../node-list/exports/read.js';
import { PATHS } from '../../node-list/list.js';
import { ignore } from '../../system/best-effort.js';
import type { ListRemote } from '../git/node-list.js';
import { read } from '../git/operator-git.js';
import { searchHistory } from '../nodes/history.js';

export const LOSS_HOURS = 6;
/** In the message of an update that someone said yes to. */
export const CONFIRMED = 'Confirmed: yes';

/** The entries as they were some hours ago, or when the list was filled or a loss confirmed, if that is later. */
export async function earlierEntries(remote: ListRemote, tip: string): Promise<Map<string, Entry>> {
  const { git, branch } = remote;
  const log = async (...args: string[]): Promise<string[]> =>
    (await read(git, 'rev-list', '--first-parent', tip, ...args)).split('\n').filter(Boolean);
  const settled = async (): Promise<string | undefined> => {
    const marks = new Set([
      ...(await log(`--before=${LOSS_HOURS} hours ago`)),
      ...(await log(`--grep=^${CONFIRMED}$`)),
    ]);
    return (await log()).find((commit) => marks.has(commit));
  };
  const mark = await searchHistory(remote, settled);
  const filled = (await log('--', PATHS.shared)).at(-1);
  const commit = (await log()).find((each) => each === mark || each === filled) ?? tip;
  return readEntries(await openBranch(git.runWithInput, { branch, commit }), { onDamage: ignore });
}
