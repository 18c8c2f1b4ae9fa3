import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, ignore } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { during } from '../../system/failure.js';
import { listDir, remove } from '../../system/files/files.js';
import { isPapply, processesMarked, stopTree } from '../../system/process/table.js';
import { watchHostKeys } from '../credentials/host-keys.js';
import { type HttpsOptions, prepareHttps, publicAddress } from '../credentials/https.js';
import { closeConnections, prepareSsh } from '../credentials/ssh.js';
import { loadSshFiles, type SshFileOptions } from '../credentials/ssh-files.js';
import type { GitAccess } from './git.js';
import { readMachineGit } from './machine-config.js';

export interface AccessOptions extends SshFileOptions, HttpsOptions {
  /** papply's own known_hosts, where a first key is kept. */
  hostKeyFile: string;
  /** How the private folder's path begins. The folder above it must exist. */
  keys: string;
}

/** Downloads the credentials on its first call, so that a run that needs no network fetches no key. */
export type Connect = () => Promise<GitAccess>;

/** Every process that holds the credentials has this variable, so that those of a killed run can be found. */
const MARK = 'PAPPLY_INTERNAL_KEYS';

/** papply drops these, though they may be what lets plain git in. */
const WITHHELD = ['GIT_ASKPASS', 'GIT_SSL_NO_VERIFY', 'GIT_CONFIG_COUNT'];

/** The folders that this process is using. Any other with its pid was left by an earlier process. */
const inUse = new Set<string>();

/** Runs `work` with the credentials. They live in a private folder that is gone when it ends. */
export async function withCredentials<T>(
  options: AccessOptions,
  io: Io,
  work: (connect: Connect) => Promise<T>,
): Promise<T> {
  let dir: string | undefined;
  let announceHostKeys: (() => void) | undefined;
  const prepare = async (): Promise<GitAccess> => {
    // Here too, since `pin` and `doctor` take no lock, and so make no other sweep.
    await sweepCredentials(options.keys, io.emit);
    dir = mkdtempSync(`${options.keys}-${process.pid}-`);
    inUse.add(dir);
    announceHostKeys = watchHostKeys(options.hostKeyFile, io.emit);
    const reading = readMachineGit(publicAddress(options.repo), io);
    const [files, machine] = await Promise.all([loadSshFiles(options, io), reading]);
    const ssh = await prepareSsh({ ...options, files, machine }, dir, io.signal);
    const https = await prepareHttps(options, machine, dir, io.signal);
    const protocols = `ssh:https:file${options.allowHttp ? ':http:git' : ''}`;
    return {
      env: { ...ssh.env, ...https.env, GIT_ALLOW_PROTOCOL: protocols, [MARK]: dir },
      config: https.config,
      unused: [...ssh.unused, ...WITHHELD.filter((name) => process.env[name])],
    };
  };

  let access: Promise<GitAccess> | undefined;
  try {
    return await work(() => {
      access ??= during('credentials', prepare);
      return access;
    });
  } finally {
    announceHostKeys?.();
    if (dir) {
      await closeConnections(dir);
      inUse.delete(dir);
      remove(dir);
    }
  }
}

/** Removes the keys of commands that were killed, and stops the git and ssh that those left running. It needs no lock. */
export async function sweepCredentials(keys: string, emit: Emit): Promise<void> {
  for (const dir of listDir(dirname(keys)).map((name) => join(dirname(keys), name))) {
    const owner = dir.startsWith(`${keys}-`) && Number.parseInt(dir.slice(keys.length + 1), 10);
    if (!owner || inUse.has(dir) || (owner !== process.pid && isPapply(owner))) continue;
    await Promise.all(processesMarked(MARK, dir).map(stopTree));
    // A shared connection has left its parent, and overwritten its environment with a title.
    await closeConnections(dir).catch(ignore);
    bestEffort('remove the keys of a killed run', emit, () => remove(dir));
  }
}
