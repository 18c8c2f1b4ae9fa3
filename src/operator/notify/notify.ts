// Tells a webhook of each event once. An event is on disk before it is posted, and stays there until a post is taken.
import { closeSync, constants, fstatSync, futimesSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { openObject } from '../../contract/fields.js';
import { orUndefined } from '../../system/best-effort.js';
import { asFailure, Failure, reasonOf } from '../../system/failure.js';
import { ensureDir, readIfExists } from '../../system/files/files.js';
import { flock } from '../../system/files/flock.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { parseJson } from '../../system/text/json.js';
import { plural } from '../../system/text/text.js';
import { sleep } from '../../system/time/duration.js';
import type { News } from './events.js';
import { asPosted, nextPost, postedEvent } from './message.js';
import { POST_SECONDS, post, type Webhook } from './webhook.js';

const notifyState = openObject({
  format: z.literal(1),
  told: z.record(z.string(), z.string()),
  pending: z.array(postedEvent),
});
type NotifyState = z.infer<typeof notifyState>;

/** Slack takes one post a second. */
const PAUSE_SECONDS = 1;
const FULL_DISK_SECONDS = 3600;
const LOCK_SECONDS = 6 * POST_SECONDS;

function readState(file: string): NotifyState {
  const text = readIfExists(file)?.trim();
  const state = text ? parseJson(text, notifyState) : { format: 1 as const, told: {}, pending: [] };
  if (state) return state;
  throw new Failure('settings', `${file} is damaged, or is not papply's record of notifications.`, {
    hint: 'Name another file with --notify-state, or delete this one. Current problems are then posted again.',
  });
}

async function tellAll(webhook: Webhook, file: string, news: readonly News[]): Promise<number> {
  const before = readState(file);
  const told = new Map(Object.entries(before.told));
  const at = new Date().toISOString();
  const pending = [...before.pending, ...news.flatMap((each) => each(told)).map((event) => asPosted(event, at))];
  const save = (): void => {
    const text = `${JSON.stringify({ ...before, told: Object.fromEntries(told), pending })}\n`;
    if (readIfExists(file) !== text) writeAndSweep(file, text);
  };
  save();
  const total = pending.length;
  while (pending.length > 0) {
    if (pending.length < total) await sleep(PAUSE_SECONDS);
    const { body, count } = nextPost(pending);
    await post(webhook, body).catch((error: unknown) => {
      throw asFailure(error, 'fetch').addingHint(
        `papply keeps ${plural(pending.length, 'event')} for the next time, in ${file}.`,
      );
    });
    pending.splice(0, count);
    save();
  }
  return total;
}

/** A full disk takes no note of what was told, but it still takes a new time for the lock file. */
async function cryOut(webhook: Webhook, lock: number, cause: string): Promise<void> {
  const now = new Date();
  if (now.getTime() - fstatSync(lock).mtimeMs < FULL_DISK_SECONDS * 1000) return;
  await post(webhook, nextPost([asPosted({ kind: 'error', about: 'papply', cause }, now.toISOString())]).body);
  orUndefined(() => futimesSync(lock, now, now));
}

/** Returns how many events were posted. Commands that share `stateFile` take turns. */
export async function notify(webhook: Webhook, stateFile: string, news: readonly News[]): Promise<number> {
  let lock: number | undefined;
  try {
    ensureDir(dirname(stateFile));
    lock = openSync(`${stateFile}.lock`, constants.O_RDWR | constants.O_CREAT, 0o600);
    if (await flock(lock, LOCK_SECONDS)) return await tellAll(webhook, stateFile, news);
    throw new Failure('settings', `Another papply is still using ${stateFile}.`, { hint: 'Try again later.' });
  } catch (error) {
    if (error instanceof Failure) throw error;
    const hint = 'Make room, or give --notify-state a file in a folder that this user may write to.';
    const message = `Cannot keep notifications in ${stateFile}: ${reasonOf(error)}.`;
    if (lock !== undefined && asFailure(error, 'settings').kind === 'disk') await cryOut(webhook, lock, message);
    throw new Failure('settings', message, { hint });
  } finally {
    if (lock !== undefined) closeSync(lock);
  }
}
