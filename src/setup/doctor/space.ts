import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { PuppetPaths } from '../../puppet/setup.js';
import type { Places } from '../../state/paths.js';
import { MEGABYTE } from '../../system/files/files.js';
import { noexecMount } from '../../system/files/mounts.js';
import { isRoot } from '../../system/files/ownership.js';
import { shellJoin } from '../../system/process/shell.js';
import { type CheckResult, failed, failedBy, ok, warning } from './finding.js';

/** Megabytes below which it fails, and below which it warns. */
type Limits = readonly [number, number];
const ON_DISK: Limits = [20, 200];
/** The run directory holds only keys and locks. */
const IN_MEMORY: Limits = [0.25, 1];
const MIN_INODES = 1000;

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

function sizeText(megabytes: number): string {
  return megabytes < 1024 ? `${Math.floor(megabytes)} MB` : `${(megabytes / 1024).toFixed(1)} GB`;
}

function judge(path: string, [least, comfortable]: Limits): CheckResult {
  const dir = nearestExisting(path);
  try {
    accessSync(dir, constants.W_OK);
  } catch (error) {
    return failedBy(error);
  }
  const { bsize, bfree, bavail, files, ffree } = statfsSync(dir);
  const free = ((isRoot() ? bfree : bavail) * bsize) / MEGABYTE;
  const hint = `Free some on the file system that "${shellJoin(['df', dir])}" names, or make it larger.`;
  // Some file systems have no fixed number of inodes, and report none.
  if (files > 0 && ffree < MIN_INODES) return failed(`Only ${ffree} inodes are free for ${path}.`, hint);
  if (free >= comfortable) return ok(`${sizeText(free)} free for ${path}`);
  return (free < least ? failed : warning)(`Only ${sizeText(free)} is free for ${path}.`, hint);
}

function checkExec(stateDir: string): CheckResult[] {
  const mount = noexecMount(nearestExisting(stateDir));
  if (!mount) return [];
  const message = `${mount} is mounted noexec, so the repository's scripts cannot run: those in facts.d, config_version or a classifier.`;
  return [warning(message, 'If it has any, mount that with exec, or set state-dir to a folder elsewhere.')];
}

export function checkSpace({ stateDir, runDir }: Places, paths: PuppetPaths | undefined): CheckResult[] {
  const deviceOf = (path: string): number => statSync(nearestExisting(path)).dev;
  const elsewhere = paths && deviceOf(paths.statedir) !== deviceOf(stateDir) ? [judge(paths.statedir, ON_DISK)] : [];
  return [
    judge(stateDir, ON_DISK),
    ...checkExec(stateDir),
    ...elsewhere,
    ...[judge(runDir, IN_MEMORY)].filter(({ result }) => result !== 'ok'),
  ];
}
