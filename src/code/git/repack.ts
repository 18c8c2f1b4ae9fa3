import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { listDir, MEGABYTE, statIfExists, tryRead, writeAtomic } from '../../system/files/files.js';
import { lastLines } from '../../system/text/text.js';
import { gitEnvironment, query, tryGit } from './git.js';
import { isShallow } from './git-dir.js';
import type { Remote } from './remote.js';

/**
 * Where the refs have pointed since the cache last held no waste. What only these reach is the waste, so it is measured
 * without walking the whole history. A cache from before this file may hold any amount, and is repacked once.
 */
const TIPS_FILE = 'papply-former-tips';
/** Ends that file once its waste has been found to be within the bound, until a ref is next moved. */
const WITHIN_BOUND = '#\n';

const MAX_PACKS = 50;
/** A repack rewrites the whole cache, so it waits for waste of this share and this size. */
const WASTE_SHARE = 0.25;
const WASTE_BYTES = MEGABYTE;

const formerTips = (mirror: string): string | undefined => tryRead(join(mirror, TIPS_FILE));

export function markWasteless(mirror: string): void {
  writeFileSync(join(mirror, TIPS_FILE), '', { mode: 0o600 });
}

function saveTips(mirror: string, tips: string, io: Io): void {
  bestEffort('note what the git cache holds', io.emit, () => writeAtomic(join(mirror, TIPS_FILE), tips));
}

/** To be called before any ref is moved or deleted, so that a kill cannot hide the waste. */
export async function noteTips(mirror: string, io: Io): Promise<void> {
  const noted = formerTips(mirror);
  if (noted === undefined) return;
  const current = (await query(mirror, ['for-each-ref', '--format=%(objectname)'])) ?? '';
  const tips = [...new Set(`${noted}\n${current}`.match(/\w+/g))].map((tip) => `${tip}\n`).join('');
  if (tips !== noted) saveTips(mirror, tips, io);
}

/** The bytes that no ref reaches, or undefined if that cannot be told. */
async function wasteIn(mirror: string, input: string, io: Io): Promise<number | undefined> {
  // No history joins the commits of a shallow cache, so git must be told to look at the files that they share.
  const walk = isShallow(mirror) ? '--objects-edge-aggressive' : '--objects';
  // In two steps, since rev-list has --disk-usage only from git 2.31.
  const list = ['rev-list', walk, '--no-object-names', '--ignore-missing', '--stdin', '--not', '--all'];
  const objects = await tryGit(['--git-dir', mirror, ...list], { io, input });
  if (!objects.ok) return undefined;
  const unreached = objects.stdout.replace(/^-.*\n?/gm, '');
  if (unreached === '') return 0;
  const measure = ['cat-file', '--batch-check=%(objectsize:disk)'];
  const sizes = await tryGit(['--git-dir', mirror, ...measure], { io, input: unreached });
  return sizes.ok ? sizes.stdout.split('\n').reduce((sum, size) => sum + (Number(size) || 0), 0) : undefined;
}

async function needsRepack(mirror: string, io: Io): Promise<boolean> {
  const dir = join(mirror, 'objects/pack');
  const packs = listDir(dir).filter((name) => name.endsWith('.pack'));
  // Doctor's cache only borrows from the real one, and is soon thrown away.
  if (packs.length === 0 || existsSync(join(mirror, 'objects/info/alternates'))) return false;
  if (packs.length >= MAX_PACKS) return true;
  const tips = formerTips(mirror);
  if (tips === undefined) return true;
  if (tips === '' || tips.endsWith(WITHIN_BOUND)) return false;
  const size = packs.reduce((sum, name) => sum + (statIfExists(join(dir, name))?.size ?? 0), 0);
  const waste = await wasteIn(mirror, tips, io);
  if (waste === undefined || waste > Math.max(WASTE_BYTES, size * WASTE_SHARE)) return true;
  saveTips(mirror, waste === 0 ? '' : tips + WITHIN_BOUND, io);
  return false;
}

/** Repacks when small packs, or history that no ref reaches, have piled up. */
export async function repackIfNeeded(mirror: string, { connect, io }: Remote): Promise<void> {
  if (!(await needsRepack(mirror, io))) return;
  // The credentials' mark lets the sweep stop a repack that outlives a killed run, before it prunes under the next fetch.
  const env = gitEnvironment(await connect());
  const settings = ['gc.reflogExpireUnreachable=now', 'gc.bigPackThreshold=0', 'repack.writeBitmaps=false'];
  const args = [...settings.flatMap((setting) => ['-c', setting]), '--git-dir', mirror, 'gc', '--quiet', '--prune=now'];
  const { ok, stderr } = await tryGit(args, { io, env });
  if (ok) saveTips(mirror, '', io);
  else io.emit('warning', `Could not repack the git cache ${mirror}: ${lastLines(stderr, 2)}`);
}
