// Finds the values that a lost key still opens. It asks the server, since a checkout has one branch, and may be out of date.
import { readNodeList } from '../../node-list/list.js';
import { DATA_FILE, VALUE_START } from '../../node-list/value.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { groupBy } from '../../system/group-by.js';
import { fetchShallow, type ListOptions, withListRemote } from '../git/node-list.js';
import { initScratch, listBranches, type OperatorGit, read } from '../git/operator-git.js';
import { parseData } from './document.js';
import { describeSecret, type FoundSecret, type Placed, placedIn } from './find.js';
import { encryptedIn } from './values.js';

export type ExposedSecret = Pick<FoundSecret, 'key' | 'file' | 'group'> & { branches: string[] };

async function secretsOn(git: OperatorGit, branch: string): Promise<Placed[]> {
  const ref = `refs/heads/${branch}`;
  const { code, stdout, stderr } = await git.run('grep', '-lzF', VALUE_START, ref, '--');
  if (code > 1) throw new Error(`git cannot search ${branch}: ${stderr}`);
  const files = stdout.split('\0').map((name) => name.slice(ref.length + 1));
  const found: Placed[] = [];
  for (const file of files.filter((name) => DATA_FILE.test(name))) {
    const content = await read(git, 'cat-file', 'blob', `${ref}:${file}`);
    const unparsed = (): Placed[] => encryptedIn(content).map((text) => ({ key: '(not valid YAML)', file, text }));
    found.push(...(orUndefined(() => placedIn(parseData(file, content))) ?? unparsed()));
  }
  return found;
}

export function exposedOnServer(groups: readonly string[], options: ListOptions, io: Io): Promise<ExposedSecret[]> {
  return withListRemote(options, io, async ({ git, branch: listBranch }) => {
    io.emit('step', 'Looking for the passwords to change');
    const branches = await listBranches(git);
    await initScratch(git, branches.get(listBranch));
    await fetchShallow(git, '+refs/heads/*:refs/heads/*');
    const list = await readNodeList(git.runWithInput, { branch: listBranch, commit: `refs/heads/${listBranch}` });
    const found: (FoundSecret & { branch: string })[] = [];
    for (const branch of [...branches.keys()].filter((name) => name !== listBranch))
      found.push(...(await secretsOn(git, branch)).map((placed) => ({ ...describeSecret(placed, list), branch })));
    const exposed = found.filter((each) => each.exposed && groups.includes(each.group ?? ''));
    return groupBy(exposed, ({ key, file, group }) => JSON.stringify([file, key, group])).map((same) => {
      const { key, file, group } = same[0];
      return { key, file, group, branches: [...new Set(same.map(({ branch }) => branch))] };
    });
  });
}
