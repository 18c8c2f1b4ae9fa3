import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { GitConfig } from '../../code/credentials/https.js';
import { summarise } from '../../code/git/errors.js';
import { configParameters, tryGit } from '../../code/git/git.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { childEnvironment, type Environment } from '../../system/process/environment.js';
import type { ExecResult } from '../../system/process/process.js';
import { redact } from '../../system/text/text.js';

/** git with the operator's access, on a scratch repository whose `origin` is the one to promote in. */
export interface OperatorGit {
  /** With no password in it. */
  address: string;
  run(...args: string[]): Promise<ExecResult>;
}

/** The seconds for which git may print nothing. A server's hooks can be slow. */
export const MAX_SILENCE = 300;

/** A hook sets these, and they would lead git back to its repository. */
const PLACES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+)$/;
/** The settings that say how to reach a server. CI jobs keep their token in one of the checkout's. */
const ACCESS = '(http|credential|url|ssh|protocol)\\..*|core\\.(sshcommand|askpass|gitproxy)';
const ORIGIN = 'remote\\.origin\\.(url|pushurl|proxy|proxyauthmethod|uploadpack|receivepack|vcs)';

const FIXED_CONFIG: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  ['maintenance.auto', 'false'],
  ['gc.auto', '0'],
];

function operatorEnvironment(): Environment {
  const own = Object.entries(childEnvironment()).filter(([name]) => !PLACES.test(name));
  // Errors are told apart by their English text.
  return { ...Object.fromEntries(own), GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C.UTF-8', LANGUAGE: 'en' };
}

/** What the checkout adds to the settings that git has anywhere. A header that was sent twice would be refused. */
async function checkoutConfig(names: string, cwd: string, gitDir: string, io: Io): Promise<GitConfig> {
  const list = async (more: Environment): Promise<string[]> => {
    const env = { ...operatorEnvironment(), ...more };
    const { stdout } = await tryGit(['config', '--null', '--get-regexp', `^(${names})$`], { io, cwd, env });
    return stdout.split('\0').filter(Boolean);
  };
  const [here, anywhere] = await Promise.all([list({}), list({ GIT_DIR: gitDir })]);
  for (const entry of anywhere) if (here.includes(entry)) here.splice(here.indexOf(entry), 1);
  return here.map((entry) => {
    const [name = '', value = 'true'] = entry.split(/\n(.*)/s);
    return [name, value];
  });
}

/** It has the origin and the access of the checkout that the command is in. Nothing there is written, and no hook runs. */
export async function operatorGit(repo: string | undefined, scratch: string, io: Io): Promise<OperatorGit> {
  const own = operatorEnvironment();
  const gitDir = join(scratch, 'stages.git');
  // Under sudo, the folder may be closed to this user, and git could not start in it.
  const here = orUndefined(() => statSync(`${process.cwd()}/.`)) ? process.cwd() : '/';
  const ask = (...args: string[]): Promise<ExecResult> => tryGit(args, { io, cwd: here, env: own });
  const [top, origin] = await Promise.all([ask('rev-parse', '--show-toplevel'), ask('remote', 'get-url', 'origin')]);
  if (!repo && !origin.ok) {
    throw usage(
      `There is no origin here to promote in. git says: ${summarise(origin.stderr)}`,
      'Run this in a checkout of the control repository, or give --repo.',
    );
  }
  // Relative paths in a checkout's config start from its top.
  const cwd = top.stdout.trimEnd() || here;
  const fromCheckout = await checkoutConfig(repo ? ACCESS : `${ACCESS}|${ORIGIN}`, cwd, gitDir, io);
  const named: GitConfig = repo ? [['remote.origin.url', repo]] : [];
  const parameters = [own.GIT_CONFIG_PARAMETERS, configParameters([...fromCheckout, ...named, ...FIXED_CONFIG])]
    .filter(Boolean)
    .join(' ');
  const env = { ...own, GIT_DIR: gitDir, GIT_CONFIG_PARAMETERS: parameters };
  return {
    address: redact(repo ?? origin.stdout.trimEnd()),
    run: (...args) => tryGit(args, { io, cwd, env, idleTimeout: MAX_SILENCE }),
  };
}
