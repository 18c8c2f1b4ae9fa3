import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { statIfExists } from '../files/files.js';

export type Environment = Record<string, string | undefined>;

const USUAL_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];

export const VENDOR_BIN = '/opt/puppetlabs/bin';
/** Their packages add these to the PATH of a login shell only. */
const PROFILE_PATH = [VENDOR_BIN, '/snap/bin'];

/** cron and cloud-init give a short PATH, or none. */
function searchPath(): string[] {
  const given = (process.env.PATH ?? '').split(delimiter).filter((dir) => dir.startsWith('/'));
  return [...new Set([...given, ...USUAL_PATH, ...PROFILE_PATH.filter((dir) => existsSync(dir))])];
}

/** The home folder as ssh sees it: from the password database, since HOME may be unset. */
export function accountHome(): string {
  return orUndefined(() => userInfo().homedir) ?? process.env.HOME ?? '/';
}

const loginName = (): string | undefined => orUndefined(() => userInfo().username);

export function accountName(): string {
  return loginName() ?? `uid ${process.getuid?.()}`;
}

/** The person at the keyboard, even under sudo. */
export function operatorName(): string {
  return process.env.SUDO_USER || accountName();
}

/** What child processes get: ours with the gaps of a bare environment filled, and none of papply's settings. */
export function childEnvironment(): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PAPPLY_'));
  return {
    ...Object.fromEntries(inherited),
    PATH: searchPath().join(delimiter),
    HOME: process.env.HOME || accountHome(),
    USER: process.env.USER || loginName(),
    LOGNAME: process.env.LOGNAME || loginName(),
  };
}

export function isExecutable(path: string): boolean {
  const probe = (): boolean => {
    if (!statIfExists(path)?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  };
  return orUndefined(probe) ?? false;
}

/** Finds a program on PATH, in the usual system folders, or in `alsoIn`. */
export function which(program: string, alsoIn: readonly string[] = []): string | undefined {
  return [...searchPath(), ...alsoIn].map((dir) => join(dir, program)).find(isExecutable);
}

/** The UTF-8 locale that needs no installing. */
const BUILT_IN_LOCALE = 'C.UTF-8';

const isLocaleVariable = (name: string): boolean => name === 'LANG' || name.startsWith('LC_');

/** ssh brings the locale of the admin's own computer, which this machine may not have. */
function isWorkingUtf8(env: Environment): boolean {
  if (!/utf-?8/i.test(env.LC_ALL || env.LC_CTYPE || env.LANG || '')) return false;
  if (Object.entries(env).every(([name, value]) => !isLocaleVariable(name) || !value || value === BUILT_IN_LOCALE))
    return true;
  const { stdout, stderr } = spawnSync('locale', ['charmap'], { env, cwd: '/', encoding: 'utf8', timeout: 10_000 });
  return stdout === 'UTF-8\n' && stderr === '';
}

/** `env` with a UTF-8 locale that this machine has. Without one, Ruby fails on non-ASCII text, and cron sets none. */
export function withUtf8Locale(env: Environment): Environment {
  if (isWorkingUtf8(env)) return env;
  const others = Object.entries(env).filter(([name]) => !isLocaleVariable(name));
  return { ...Object.fromEntries(others), LANG: BUILT_IN_LOCALE };
}
