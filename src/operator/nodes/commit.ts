// Makes the list's next commit in the scratch repository, as the operator's own git would.
import { signaturesRequired } from '../../code/git/signature.js';
import { asFailure, Failure } from '../../system/failure.js';
import { lastLines, shortCommit } from '../../system/text/text.js';
import { checkSigners, isTrusted, type ListRemote } from '../git/node-list.js';

/** A path, and its new content or null to delete it. */
export type FileChange = [path: string, content: string | Buffer | null];

/** The trailer that names a commit's own tree. A revert or an edit by hand has none that fits. */
export const SEAL = 'Papply-Tree';

export interface NewCommit {
  parent?: string;
  /** The commit whose groups/ it starts from. No edit by hand counts there. */
  sealed?: string;
  /** Set if it leaves no seal, since its parent is an edit by hand that an admin has yet to follow up. */
  unsealed?: boolean;
  files: readonly FileChange[];
  message: string;
  /** The admin's name, for a git that has none. */
  by: string;
  /** What --sign or --no-sign says. */
  sign?: boolean;
}

const NO_SIGN = 'If your machines require no signatures, add --no-sign.';

async function asOperator(
  { git }: ListRemote,
  args: string[],
  input?: string | Buffer,
  by = 'papply',
): Promise<string> {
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
async function writeTree(remote: ListRemote, { parent, sealed, files }: NewCommit): Promise<string> {
  const commands = files.flatMap(([path, content]) =>
    content === null
      ? [`D ${path}\n`]
      : [`M 100644 inline ${path}\ndata ${Buffer.byteLength(content)}\n`, content, '\n'],
  );
  const start = `commit refs/draft\ncommitter <> 0 +0000\ndata 0\n${parent ? `from ${parent}\n` : ''}`;
  const [groups] = (sealed && /\w{40,}/.exec(await asOperator(remote, ['ls-tree', sealed, 'groups']))) || [];
  const restore = groups ? `M 040000 ${groups} groups\n` : 'D groups\n';
  const stream = Buffer.concat([start, restore, ...commands].map((part) => Buffer.from(part)));
  await asOperator(remote, ['fast-import', '--quiet', '--force'], stream);
  return asOperator(remote, ['rev-parse', 'refs/draft^{tree}']);
}

function signsByDefault({ git, options }: ListRemote): boolean {
  const [, value = ''] = git.committer.findLast(([name]) => name === 'commit.gpgsign') ?? [];
  return signaturesRequired(options) || /^(true|yes|on|1)$/i.test(value);
}

/** `key` is empty unless the operator's git finds the signature good. */
export async function signatureOf(
  remote: ListRemote,
  commit: string,
): Promise<{ key: string; isTrustedByGit: boolean }> {
  const [verdict, key = ''] = (await asOperator(remote, ['log', '-1', '--format=%G?%n%GK', commit])).split('\n');
  return { key: verdict === 'G' || verdict === 'U' ? key : '', isTrustedByGit: verdict === 'G' };
}

/** Machines check only the tip, so a signature vouches for whatever was pushed before it. */
async function refuseToVouch(remote: ListRemote, parent: string, commit: string): Promise<void> {
  const [{ key, isTrustedByGit }, own] = await Promise.all([signatureOf(remote, parent), signatureOf(remote, commit)]);
  if (isTrustedByGit || (key && key === own.key)) return;
  throw new Failure(
    'verify',
    `The last commit of ${remote.branch} has no signature that your git trusts, and your signature would vouch for it.`,
    {
      hint: `Name your admins' keys with --allowed-signers or --gpg-keyring. Or read that commit and those before it, and add --trust ${shortCommit(parent)}.\n${NO_SIGN}`,
    },
  );
}

async function refuseUnsigned(remote: ListRemote, parent: string): Promise<void> {
  const [header = ''] = (await asOperator(remote, ['cat-file', 'commit', parent])).split('\n\n');
  if (!/^gpgsig/m.test(header)) return;
  throw new Failure('verify', `The node list on ${remote.branch} is signed, and your git does not sign commits.`, {
    hint: `Machines that require signatures would refuse yours. Set commit.gpgSign in git, or add --sign.\n${NO_SIGN}`,
  });
}

function refuseUnlisted(remote: ListRemote, commit: string): Promise<void> {
  return checkSigners(remote, commit).catch((error: unknown) => {
    const failure = asFailure(error, 'verify');
    throw failure.with({ message: `Nothing was pushed, since machines would refuse your commit. ${failure.message}` });
  });
}

export async function makeCommit(remote: ListRemote, wanted: NewCommit): Promise<string> {
  const { parent, message, by, sign = signsByDefault(remote) } = wanted;
  const flags = [...(sign ? ['-S'] : []), ...(parent ? ['-p', parent] : [])];
  const tree = await writeTree(remote, wanted);
  const seal = wanted.unsealed ? '' : `\n${SEAL}: ${tree}\n`;
  const commit = await asOperator(remote, ['commit-tree', ...flags, tree], `${message}\n${seal}`, by);
  if (signaturesRequired(remote.options)) await refuseUnlisted(remote, commit);
  else if (parent && sign && !isTrusted(parent, remote.options)) await refuseToVouch(remote, parent, commit);
  else if (parent && !sign && wanted.sign === undefined) await refuseUnsigned(remote, parent);
  return commit;
}
