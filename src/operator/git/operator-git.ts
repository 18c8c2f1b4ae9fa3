import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { GitConfig } from '../../code/credentials/https.js';
import { localDiskFault, outageIn, summarise } from '../../code/git/errors.js';
import { configParameters, git, tryGit } from '../../code/git/git.js';
import { formatOfCommit } from '../../code/git/git-dir.js';
import { historyIn } from '../../code/git/history.js';
import { parseRefs } from '../../code/git/refs.js';
import type { History } from '../../rules/bad-change.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { childEnvironment, type Environment } from '../../system/process/environment.js';
import type { ExecResult } from '../../system/process/process.js';
import { redact } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';

/** git with the operator's access, on a scratch repository whose `origin` is the control repository. */
export interface OperatorGit {
  /** With no password in it. */
  address: string;
  /** Where a relative address starts from. */
  cwd: string;
  gitDir: string;
  run(...args: string[]): Promise<ExecResult>;
  runWithInput(args: string[], input?: string | Uint8Array): Promise<ExecResult>;
  /** The operator's settings that say who commits, and how commits are signed and verified. `run` has none of them. */
  committer: GitConfig;
  /** Of what has been fetched. */
  history: History;
}

/** The seconds for which git may print nothing. A server's hooks can be slow. */
const MAX_SILENCE = 300;

/** The settings that say how to reach a server. CI jobs keep their token in one of the checkout's. */
const ACCESS = /^((http|credential|url|ssh|protocol)\.|core\.(sshcommand|askpass|gitproxy)$)/;
const ORIGIN_ADDRESS = /^remote\.origin\.(url|pushurl)$/;
const ORIGIN_ACCESS = /^remote\.origin\.(proxy|proxyauthmethod|uploadpack|receivepack|vcs)$/;
const COMMITTER = /^((user|author|committer|gpg)\.|commit\.gpgsign$)/;
/** A repository on this machine is served by a child of our git, which must keep its rules and its hooks. */
const SERVING = /^((receive|uploadpack|user)\.|safe\.directory$|core\.(hookspath|sharedrepository)$)/;

/** A hook sets these, and they would lead git back to its repository. */
const PLACES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+|CONFIG)$/;
/** Settings in the form of variables. Other names stay, since a credential helper may read one such as GIT_PASSWORD. */
const PREFERENCES = /^GIT_((CONFIG|DEFAULT|DIFF|NOTES|ATTR|GRAFT|REFERENCE)_\w+|EXTERNAL_DIFF|\w+_PATHSPECS)$/;

const FIXED_CONFIG: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  ['core.attributesFile', '/dev/null'],
  ['maintenance.auto', 'false'],
  ['gc.auto', '0'],
  // To find a rename, git would download the files.
  ['diff.renames', 'false'],
];

function without(names: RegExp, env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

function only(names: RegExp, config: GitConfig): GitConfig {
  return config.filter(([name]) => names.test(name));
}

async function listConfig(env: Environment, cwd: string, io: Io): Promise<GitConfig> {
  // --list would fail on a home folder that is closed to this user. Here, 1 says that there is no setting.
  const { ok, code, stdout, stderr } = await tryGit(['config', '--null', '--get-regexp', '.'], { io, cwd, env });
  if (!ok && code !== 1) throw new Failure('fetch', `git cannot read its config: ${summarise(stderr)}`);
  return stdout
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [name = '', value = 'true'] = entry.split(/\n(.*)/s);
      return [name, value];
    });
}

/** A git before 2.32 reads the user's file whatever it is told, and a header that was sent twice would be refused. */
function lacking(wanted: GitConfig, present: GitConfig): GitConfig {
  return wanted.filter(([name, value]) => !present.some((entry) => entry[0] === name && entry[1] === value));
}

/**
 * It has the origin and the access of the checkout that `dir` is in. Nothing there is written, and no hook runs.
 * Of the operator's settings it takes only those that say how to reach a server, so no other can change what git does.
 */
export async function operatorGit(repo: string | undefined, scratch: string, io: Io, dir = '.'): Promise<OperatorGit> {
  // Errors are told apart by their English text.
  const own: Environment = {
    ...without(PLACES, childEnvironment()),
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C.UTF-8',
    LANGUAGE: 'en',
  };
  // Under sudo, the folder may be closed to this user, and git could not start in it.
  const here = orUndefined(() => statSync(`${resolve(dir)}/.`)) ? resolve(dir) : '/';
  const ask = (...args: string[]): Promise<ExecResult> => tryGit(args, { io, cwd: here, env: own });
  const [top, origin] = await Promise.all([ask('rev-parse', '--show-toplevel'), ask('remote', 'get-url', 'origin')]);
  if (!repo && !origin.ok) {
    throw usage(
      `There is no origin here. git says: ${summarise(origin.stderr)}`,
      'Run this in a checkout of the control repository, or give --repo.',
    );
  }
  // Relative paths in a checkout's config start from its top.
  const cwd = top.stdout.trimEnd() || here;
  const plain = {
    ...without(PREFERENCES, own),
    GIT_DIR: join(scratch, 'scratch.git'),
    GIT_CONFIG_GLOBAL: join(scratch, 'gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_DEFAULT_HASH: 'sha1',
  };
  const named: GitConfig = repo ? [['remote.origin.url', repo]] : [];
  // The user's config can include a file for one address only.
  const asked = {
    ...own,
    GIT_CONFIG_PARAMETERS: [own.GIT_CONFIG_PARAMETERS, configParameters(named)].filter(Boolean).join(' '),
  };
  const outside = { ...asked, GIT_DIR: plain.GIT_DIR };
  const [inCheckout, anywhere, present] = await Promise.all([
    listConfig(top.ok || origin.ok ? asked : outside, cwd, io),
    listConfig(outside, cwd, io),
    listConfig(plain, cwd, io),
  ]);
  for (const entry of only(SERVING, anywhere))
    await git('fetch', ['config', '--file', plain.GIT_CONFIG_GLOBAL, '--add', ...entry], { io, cwd, env: plain });
  const access = [
    ...only(ACCESS, inCheckout),
    ...only(ORIGIN_ACCESS, repo ? anywhere : inCheckout),
    ...(repo ? named : only(ORIGIN_ADDRESS, inCheckout)),
  ];
  const env = { ...plain, GIT_CONFIG_PARAMETERS: configParameters([...lacking(access, present), ...FIXED_CONFIG]) };
  const runWithInput: OperatorGit['runWithInput'] = (args, input) => tryGit(args, { io, cwd, env, input });
  return {
    address: redact(repo ?? origin.stdout.trimEnd()),
    cwd,
    gitDir: plain.GIT_DIR,
    run: (...args) => tryGit(args, { io, cwd, env, idleTimeout: MAX_SILENCE }),
    runWithInput,
    committer: only(COMMITTER, inCheckout),
    history: historyIn(runWithInput),
  };
}

const NOISE = /^(hint:|warning: filtering|Total \d|Delta compression|Enumerating).*|[ \t]+$/gm;
const OWN_ACCESS =
  'It uses your own git access, and cannot ask for a password. Check that "git ls-remote" works with no prompt.';

export function errorOf({ stderr, limit }: ExecResult): string {
  if (limit) return `no progress for ${formatDuration(MAX_SILENCE)}.`;
  return summarise(stderr.replace(NOISE, '')) || 'the connection was dropped.';
}

/** What git prints. It throws if git fails. */
export async function read(git: OperatorGit, ...args: string[]): Promise<string> {
  const result = await git.run(...args);
  if (result.ok) return result.stdout;
  const reason = errorOf(result);
  const outage = Boolean(result.limit || outageIn(reason));
  const hint = outage ? 'Check that the git server is up, and reachable from here.' : OWN_ACCESS;
  throw new Failure('fetch', `Could not read ${git.address}: ${reason}`, {
    hint,
    kind: outage ? 'outage' : 'other',
    ...localDiskFault(reason),
  });
}

/** The tip of each branch on the server. It downloads nothing. */
export async function listBranches(git: OperatorGit): Promise<ReadonlyMap<string, string>> {
  return parseRefs(await read(git, 'ls-remote', '--heads', 'origin')).branches;
}

/** Makes the scratch repository, in the format of any one of the server's commits. */
export async function initScratch(git: OperatorGit, commit: string | undefined): Promise<void> {
  const format = formatOfCommit(commit) === 'sha256' ? ['--object-format=sha256'] : [];
  await read(git, 'init', '--quiet', '--bare', '--template=', ...format);
}
