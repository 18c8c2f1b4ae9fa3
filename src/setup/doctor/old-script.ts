import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { sshHostOf } from '../../code/credentials/host-keys.js';
import type { Settings } from '../../settings/resolve.js';
import { orUndefined } from '../../system/best-effort.js';
import { namesIn, textOf } from '../../system/files/files.js';
import { isRoot } from '../../system/files/ownership.js';
import { accountHome, accountName } from '../../system/process/environment.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';
import { plural } from '../../system/text/text.js';
import { type CheckResult, failed, orOk, warning } from './finding.js';

interface Account {
  name: string;
  sshDir: string;
}

const KEY = 'puppet_readonly_id_rsa';
const CLONES = '/var/tmp/puppet';
/** As a regular expression that find(1) reads too. */
const UUID = '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}';

/** Under sudo the script could have any user's HOME. */
function accounts(): Account[] {
  const listed = isRoot() ? textOf('/etc/passwd').split('\n') : [];
  const homes = new Map([[accountHome(), accountName()]]);
  for (const [name = '', , , , , home = ''] of listed.map((line) => line.split(':'))) {
    if (home.startsWith('/') && !homes.has(home)) homes.set(home, name);
  }
  for (const name of isRoot() ? namesIn('/home') : [])
    if (!homes.has(`/home/${name}`)) homes.set(`/home/${name}`, name);
  return [...homes].map(([home, name]) => ({ name, sshDir: join(home, '.ssh') }));
}

/** Whether a config is the one that the script downloads, and no more. Anything in doubt counts as the user's own. */
function isServed(path: string): boolean {
  const text = textOf(path);
  const keys = text.match(/^[ \t]*IdentityFile\b.*/gim) ?? [];
  const blocks = text.match(/^[ \t]*(Host|Match|Include)\b(?![ \t]+\*\s*$)/gim) ?? [];
  return keys.length > 0 && keys.every((line) => line.includes(KEY)) && blocks.length <= 1;
}

/** Adds `from` to the end of `to`. As its owner, since a user's file could be a link to one of root's. */
function append(from: string, to: string, { name }: Account): string {
  const script = `{ echo; echo "Host *"; cat ${shellQuote(from)}; } >> ${shellQuote(to)} && ${shellJoin(['rm', from])}`;
  return name === accountName() ? script : shellJoin(['runuser', '-u', name, '--', 'sh', '-c', script]);
}

/** The script moves the config aside and puts the served one in its place. Killed twice, it strands that one too. */
function strandedConfigs(account: Account, configInUse: boolean): CheckResult[] {
  const config = join(account.sshDir, 'config');
  const stranded = namesIn(account.sshDir)
    .filter((name) => new RegExp(`^${UUID}\\.config$`).test(name))
    .map((name) => join(account.sshDir, name));
  const copies = stranded.filter(isServed);
  const changed = (path: string): number => orUndefined(() => lstatSync(path).mtimeMs) ?? 0;
  const own = stranded.filter((path) => !isServed(path)).sort((a, b) => changed(b) - changed(a));
  const replaceable = !existsSync(config) || (isServed(config) && !configInUse);

  const restore = own.map((path, index) => {
    const message = `The SSH config of ${account.name} was left behind as ${path}.`;
    if (index === 0 && replaceable) return failed(message, 'Put it back:', shellJoin(['mv', '-fT', path, config]));
    return failed(message, `${config} has entries to keep, so add it to those:`, append(path, config, account));
  });
  if (copies.length === 0) return restore;
  const message = `${account.sshDir} holds ${plural(copies.length, 'spare SSH config')} that the old script downloaded.`;
  return [...restore, warning(message, 'Remove:', shellJoin(['rm', '-f', ...copies]))];
}

function leftInHome(account: Account, options: Settings): CheckResult[] {
  const config = join(account.sshDir, 'config');
  const key = join(account.sshDir, KEY);
  // With no settings of its own, papply reaches the repository through these very files.
  const borrowed = account.sshDir === join(accountHome(), '.ssh') && sshHostOf(options.repo ?? '') !== undefined;
  const configInUse = options.sshConfig?.includes(config) || (borrowed && !options.sshConfig);
  const keyInUse = options.sshKey?.includes(key) || (borrowed && !options.sshKey);

  const results = strandedConfigs(account, configInUse);
  if (!existsSync(key)) return results;
  const message = `The old script left its deploy key in ${key}.`;
  if (keyInUse) {
    const hint = 'papply may be using it. Set ssh-config and ssh-key to the files on your server, and check again.';
    return [...results, warning(message, hint)];
  }
  // A user who had no config was left with the served one.
  const orphan = isServed(config) && !configInUse && !results.some(({ result }) => result === 'failed');
  const hint = orphan ? 'Remove it, and the SSH config that came with it:' : 'Remove it:';
  return [...results, failed(message, hint, shellJoin(['rm', '-f', key, ...(orphan ? [config] : [])]))];
}

function clones(): CheckResult[] {
  // Anyone can make this path, so a link there is not followed.
  const names = orUndefined(() => lstatSync(CLONES).isDirectory()) ? namesIn(CLONES) : [];
  const found = names.filter((name) => new RegExp(`^${UUID}$`).test(name));
  if (found.length === 0) return [];
  const matching = ['find', CLONES, '-maxdepth', '1', '-regextype', 'posix-extended', '-regex', `.*/${UUID}`];
  const command =
    found.length === names.length ? ['rm', '-rf', CLONES] : [...matching, '-execdir', 'rm', '-rf', '{}', '+'];
  const message = `The old script left ${plural(found.length, 'clone')} of the repository in ${CLONES}.`;
  return [failed(message, 'Once it no longer runs, remove what it left:', shellJoin(command))];
}

/** What the wrapper script that papply replaces leaves behind. */
export function checkOldScript(options: Settings): CheckResult[] {
  return orOk(
    [...accounts().flatMap((account) => leftInHome(account, options)), ...clones()],
    'No wrapper script has left anything behind',
  );
}
