// Makes the list's next commit in the scratch repository, as the operator's own git would.
import { signaturesRequired } from '../../code/git/signature.js';
import { Failure } from '../../system/failure.js';
import { lastLines, shortCommit } from '../../system/text/text.js';
import { checkSigners, isTrusted, type ListRemote } from '../git/node-list.js';
import type { FileChange } from './grants.js';

export interface NewCommit {
  parent?: string;
  files: readonly FileChange[];
  message: string;
  /** The admin's name, for a git that has none. */
  by: string;
  /** What --sign or --no-sign says. */
  sign?: boolean;
}

const NO_SIGN = 'If your machines require no signatures, add --no-sign.';

async function asOperator({ git }: ListRemote, by: string, args: string[], input?: string | Buffer): Promise<string> {
  // Without a list of signers, git would not even say whose an SSH signature is.
  const defaults = [
    ['user.name', by],
    ['user.email', `${by}@papply.invalid`],
    ['gpg.ssh.allowedSignersFile', '/dev/null'],
  ];
  const config = [...defaults, ...git.committer].flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const { ok, stdout, stderr } = await git.runWithInput([...config, ...args], input);
  if (ok) return stdout.trim();
  throw new Failure('release', `git ${args[0]} failed: ${lastLines(stderr)}`, {
    hint: args.includes('-S')
      ? 'Check that "git commit -S" works with no prompt: give the key to an agent first.'
      : null,
  });
}

/** One stream for all files, since a large group has thousands. */
async function writeTree(remote: ListRemote, { parent, files, by }: NewCommit): Promise<string> {
  const commands = files.flatMap(([path, content]) =>
    content === null
      ? [`D ${path}\n`]
      : [`M 100644 inline ${path}\ndata ${Buffer.byteLength(content)}\n`, content, '\n'],
  );
  const start = `commit refs/draft\ncommitter <> 0 +0000\ndata 0\n${parent ? `from ${parent}\n` : ''}`;
  const stream = Buffer.concat([start, ...commands].map((part) => Buffer.from(part)));
  await asOperator(remote, by, ['fast-import', '--quiet', '--force'], stream);
  return 'refs/draft^{tree}';
}

function signsByDefault({ git, options }: ListRemote): boolean {
  const [, value = ''] = git.committer.findLast(([name]) => name === 'commit.gpgsign') ?? [];
  return signaturesRequired(options) || /^(true|yes|on|1)$/i.test(value);
}

/** Machines check only the tip, so a signature vouches for whatever was pushed before it. */
async function refuseToVouch(remote: ListRemote, parent: string, commit: string, by: string): Promise<void> {
  const signatureOf = async (name: string): Promise<string[]> =>
    (await asOperator(remote, by, ['log', '-1', '--format=%G?%n%GK', name])).split('\n');
  const [[verdict, key], [, ownKey]] = await Promise.all([signatureOf(parent), signatureOf(commit)]);
  if (verdict === 'G' || (verdict === 'U' && key === ownKey)) return;
  const how = key ? `signed by a key that your git does not trust (${key})` : 'unsigned';
  throw new Failure('verify', `The last commit of ${remote.branch} is ${how}, and your signature would vouch for it.`, {
    hint: `Name your admins' keys with --allowed-signers or --gpg-keyring. Or read that commit and those before it, and add --trust ${shortCommit(parent)}.\n${NO_SIGN}`,
  });
}

async function refuseUnsigned(remote: ListRemote, parent: string, by: string): Promise<void> {
  const [header = ''] = (await asOperator(remote, by, ['cat-file', 'commit', parent])).split('\n\n');
  if (!/^gpgsig/m.test(header)) return;
  throw new Failure('verify', `The node list on ${remote.branch} is signed, and your git does not sign commits.`, {
    hint: `Machines that require signatures would refuse yours. Set commit.gpgSign in git, or add --sign.\n${NO_SIGN}`,
  });
}

export async function makeCommit(remote: ListRemote, wanted: NewCommit): Promise<string> {
  const { parent, message, by, sign = signsByDefault(remote) } = wanted;
  const flags = [...(sign ? ['-S'] : []), ...(parent ? ['-p', parent] : [])];
  const commit = await asOperator(remote, by, ['commit-tree', ...flags, await writeTree(remote, wanted)], message);
  if (signaturesRequired(remote.options)) await checkSigners(remote, commit);
  else if (parent && sign && !isTrusted(parent, remote.options)) await refuseToVouch(remote, parent, commit, by);
  else if (parent && !sign && wanted.sign === undefined) await refuseUnsigned(remote, parent, by);
  return commit;
}
