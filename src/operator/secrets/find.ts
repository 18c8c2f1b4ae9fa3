// Finds the secrets in a checkout, or on the server's branches. It needs no private key.
import { type NodeList, readNodeList } from '../../node-list/list.js';
import { DATA_FILE, parseValue, VALUE_START } from '../../node-list/value.js';
import type { Io } from '../../system/events.js';
import { messageOf, usage } from '../../system/failure.js';
import { groupBy } from '../../system/group-by.js';
import { decodeText } from '../../system/text/decode.js';
import { someOf } from '../../system/text/text.js';
import { fetchShallow, type ListOptions, withListRemote } from '../git/node-list.js';
import { initScratch, listBranches, read } from '../git/operator-git.js';
import { checkoutOf, dataFilesIn, nameOf, readBytes } from './data-file.js';
import { type DataDocument, leavesOf, parseData, textOfLeaf, valueAt } from './document.js';
import { formatKey, type Path } from './key.js';
import { encryptedIn, type Problem, problemOf } from './values.js';

/** One value in `secret list --json`. */
export interface FoundSecret {
  key: string;
  file: string;
  group: string | null;
  /** Whether its group has had a new key since, so that a machine or an admin that was shut out can read it. */
  exposed: boolean;
  problem: Problem | null;
}

export type ExposedSecret = Pick<FoundSecret, 'key' | 'file' | 'group'> & { branches: string[] };

function secretsIn({ name, root }: DataDocument, list: NodeList): FoundSecret[] {
  return leavesOf(root).flatMap((leaf) =>
    encryptedIn(textOfLeaf(leaf)).map((text) => {
      const value = parseValue(text);
      const newest = list.groups.get(value?.group ?? '')?.publicKeys.length ?? 0;
      return {
        key: formatKey(leaf.path),
        file: name,
        group: value?.group ?? null,
        exposed: value !== undefined && value.number < newest,
        problem: problemOf(value, list) ?? null,
      };
    }),
  );
}

export function requireCheckout(): string {
  const top = checkoutOf();
  if (top) return top;
  throw usage('This is not a checkout of the control repository.', 'Run this in one, or give --file FILE.');
}

/** A file with no secret need not be valid YAML: it may be a template, or a module's test data. */
function documentsIn(files: readonly string[]): { file: string; document: DataDocument }[] {
  return files.flatMap((file) => {
    const text = decodeText(readBytes(file));
    return text.includes(VALUE_START) ? { file, document: parseData(nameOf(file), text) } : [];
  });
}

/** Those of one file, or else of the whole checkout. */
export async function listSecrets(file: string | undefined, list: NodeList, io: Io): Promise<FoundSecret[]> {
  const files = file ? [file] : await dataFilesIn(requireCheckout(), io);
  return documentsIn(files).flatMap(({ document }) => secretsIn(document, list));
}

/** The one file of the checkout that has the key encrypted, if any has. */
export async function fileWith(path: Path, io: Io): Promise<string | undefined> {
  const files = documentsIn(await dataFilesIn(requireCheckout(), io))
    .filter(({ document }) => encryptedIn(valueAt(document, path)).length > 0)
    .map(({ file }) => file);
  if (files.length < 2) return files[0];
  throw usage(`${formatKey(path)} is in several files: ${someOf(files.map(nameOf))}.`, 'Choose one with --file FILE.');
}

/** It asks the server, since a checkout has one branch, and may be out of date. */
export function exposedOnServer(groups: readonly string[], options: ListOptions, io: Io): Promise<ExposedSecret[]> {
  return withListRemote(options, io, async ({ git, branch: listBranch }) => {
    io.emit('step', 'Looking for the passwords to change');
    const branches = await listBranches(git);
    await initScratch(git, branches.get(listBranch));
    await fetchShallow(git, '+refs/heads/*:refs/heads/*');
    const list = await readNodeList(git.runWithInput, { branch: listBranch, commit: `refs/heads/${listBranch}` });
    const byContent = new Map<string, FoundSecret[]>();
    const found: (FoundSecret & { branch: string })[] = [];
    for (const branch of [...branches.keys()].filter((name) => name !== listBranch)) {
      const ref = `refs/heads/${branch}`;
      const { code, stdout, stderr } = await git.run('grep', '-lzF', VALUE_START, ref, '--');
      if (code > 1) throw new Error(`git cannot search ${branch}: ${stderr}`);
      const files = stdout.split('\0').map((name) => name.slice(ref.length + 1));
      for (const file of files.filter((name) => DATA_FILE.test(name))) {
        const text = await read(git, 'cat-file', 'blob', `${ref}:${file}`);
        try {
          if (!byContent.has(text))
            byContent.set(text, secretsIn(parseData(file, decodeText(Buffer.from(text))), list));
        } catch (error) {
          io.emit('warning', `The secrets of a file on ${branch} are not listed. ${messageOf(error)}`);
        }
        found.push(...(byContent.get(text) ?? []).map((secret) => ({ ...secret, file, branch })));
      }
    }
    const exposed = found.filter((each) => each.exposed && groups.includes(each.group ?? ''));
    return groupBy(exposed, ({ key, file, group }) => JSON.stringify([file, key, group])).map((same) => {
      const { key, file, group } = same[0];
      return { key, file, group, branches: [...new Set(same.map(({ branch }) => branch))] };
    });
  });
}
