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
