import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Flags } from '@oclif/core';
import type { RunOptions } from '../agent/options.js';
import { hasChanges } from '../code/git/working-copy.js';
import { receiveArchive } from '../code/source/archive.js';
import type { SourceOptions } from '../code/source/with-source.js';
import type { Resolved } from '../settings/resolve.js';
import { lastApplied } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import { ignore, orUndefined } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { shellQuote } from '../system/process/shell.js';
import { type CommandChoices, runOptions } from './run-options.js';

/** It is no setting, so that neither a config file nor a variable can leave it on. */
export const allowUnsignedFlag = {
  'allow-unsigned': Flags.boolean({
    summary: 'Allow a folder this once, even though signed commits are required',
    helpGroup: 'WHAT TO APPLY',
  }),
};

export const folderFlags = {
  ...allowUnsignedFlag,
  // For papply itself: the label of the archive that `fleet` sends on stdin. Hosts on 1.1.0 know it by this name.
  parcel: Flags.string({ hidden: true }),
};

interface FolderFlags {
  'allow-unsigned'?: boolean;
  parcel?: string;
  scheduled?: boolean;
}

/** For a schedule, or a bootstrap that makes one: a folder that it names is the machine's own. */
export function asUsual(source: SourceOptions): SourceOptions {
  return { ...source, tried: false, unattended: true };
}

async function sourceFrom({ source, request, paths }: RunOptions, flags: FolderFlags): Promise<SourceOptions> {
  if (!source.dir) return source;
  const allowed = { ...source, allowUnsigned: flags['allow-unsigned'] };
  if (flags.parcel) return { ...allowed, tried: true, archive: await receiveArchive(flags.parcel, process.stdin) };
  if (flags.scheduled) return asUsual(allowed);
  if (source.tried || !request.dirAsked || source.usualDir) return allowed;
  // With no config file, a schedule may still name a repository by a flag.
  const last = orUndefined(() => lastApplied(readLedger(paths)));
  return { ...allowed, tried: last !== undefined && !last.folder };
}

/** The options of a command that may take a folder. */
export async function optionsWithFolder(
  resolved: Resolved,
  flags: FolderFlags,
  choices?: CommandChoices,
): Promise<RunOptions> {
  const options = runOptions(resolved, choices);
  return { ...options, source: await sourceFrom(options, flags) };
}

/** Whoever names a working copy as the repository may expect its edits to count. */
export async function noteUncommitted({ settings: { repo, dir }, origins }: Resolved, io: Io): Promise<void> {
  const path = repo?.replace(/^file:\/\//, '').replace(/\/\.git\/?$/, '');
  if (dir || origins.repo.source === 'file' || !path?.startsWith('/') || !existsSync(join(path, '.git'))) return;
  if (!(await hasChanges({ top: path, dir: path }, io).catch(ignore))) return;
  io.emit(
    'notice',
    `${path} has uncommitted changes, which --repo leaves out.\nTo try them, use: --dir ${shellQuote(path)}`,
  );
}
