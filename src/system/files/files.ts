import {
  chmodSync,
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { errorCode } from '../failure.js';
import { keyOf } from '../hash.js';

export const MEGABYTE = 1024 * 1024;

/** The bytes in the name of a file. */
export const MAX_NAME_LENGTH = 255;

/** Unfinished files and folders are named `NAME.PID.tmp`, so that a later run can sweep them. */
export function temporaryName(path: string): string {
  const suffix = `.${process.pid}.tmp`;
  const fits = Buffer.byteLength(basename(path) + suffix) <= MAX_NAME_LENGTH;
  return (fits ? path : join(dirname(path), keyOf(basename(path)))) + suffix;
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readIfExists(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

export function statIfExists(path: string): Stats | undefined {
  return unlessMissing(() => statSync(path));
}

/** The names in a folder, sorted; none if it is missing. */
export function listDir(path: string): string[] {
  return unlessMissing(() => readdirSync(path).sort()) ?? [];
}

/** The file's bytes, or undefined if there are more than `limit`. Safe on pipes and devices. */
export function readAtMost(path: string | number, limit: number): Buffer | undefined {
  const fd = typeof path === 'number' ? path : openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(limit + 1);
    let length = 0;
    while (length <= limit) {
      const count = readSync(fd, buffer, length, buffer.length - length, null);
      if (count === 0) return buffer.subarray(0, length);
      length += count;
    }
    return undefined;
  } finally {
    if (fd !== path) closeSync(fd);
  }
}

const chunk = Buffer.allocUnsafeSlow(256 * 1024);

/** A file's bytes in pieces. Each is valid only until the next. */
export function* chunksOf(file: Buffer | string): Generator<Buffer> {
  const fd = openSync(file, 'r');
  try {
    for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk)) yield chunk.subarray(0, size);
  } finally {
    closeSync(fd);
  }
}

/** Undefined for a file that is missing or closed. */
export function tryRead(path: string): string | undefined {
  return orUndefined(() => readIfExists(path));
}

/** The text of an ordinary file, or '' for anything else: other users choose what some of these paths are. */
export function textOf(path: string): string {
  return orUndefined(() => (statIfExists(path)?.isFile() ? readAtMost(path, MEGABYTE)?.toString() : '')) ?? '';
}

/** The names in a folder; none if it is missing or closed. */
export function namesIn(dir: string): string[] {
  return orUndefined(() => listDir(dir)) ?? [];
}

/** Makes a folder with `mode`. Parents that are missing get the usual 0755. */
export function ensureDir(path: string, mode = 0o700): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  mkdirSync(path, { recursive: true, mode });
  return path;
}

export function remove(path: Buffer | string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

function replace(path: string, create: (temporary: string) => void): void {
  const temporary = temporaryName(path);
  try {
    remove(temporary);
    create(temporary);
    renameSync(temporary, path);
  } catch (error) {
    orUndefined(() => remove(temporary));
    throw error;
  }
}

function writeNew(path: string, content: string | Uint8Array, mode: number): void {
  const fd = openSync(path, 'wx', mode);
  try {
    writeFileSync(fd, content);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  chmodSync(path, mode);
}

/** A reader, or a crash, sees the old content or the new, never a part. */
export function writeAtomic(path: string, content: string | Uint8Array, mode = 0o600): void {
  replace(path, (temporary) => writeNew(temporary, content, mode));
}

/** The same for a private file that must never be replaced. It throws if there is one. */
export function createAtomic(path: string, content: string): void {
  const temporary = temporaryName(path);
  try {
    remove(temporary);
    writeNew(temporary, content, 0o600);
    linkSync(temporary, path);
  } finally {
    orUndefined(() => remove(temporary));
  }
}

export function linkAtomic(path: string, target: string): void {
  replace(path, (temporary) => symlinkSync(target, temporary));
}

export type Found = [path: string, stats: Stats, file: Buffer | string];

/** Everything in a checkout, with its relative path. git's own folders and Python's caches go into `skipped` instead. */
export function* everythingIn(root: string, skipped?: (Buffer | string)[], prefix = ''): Generator<Found> {
  // Bytes, since a name that is not UTF-8 would not survive the round trip. Text is quicker, and will do for ASCII.
  const full = (path: string): Buffer | string =>
    /[\x80-\xff]/.test(path)
      ? Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')])
      : `${root}/${path}`;
  for (const name of readdirSync(full(prefix), 'latin1').sort()) {
    const path = prefix + name;
    const file = full(path);
    if (name === '.git' || name === '__pycache__') {
      skipped?.push(file);
      continue;
    }
    const stats = lstatSync(file);
    yield [typeof file === 'string' ? path : Buffer.from(path, 'latin1').toString(), stats, file];
    if (stats.isDirectory()) yield* everythingIn(root, skipped, `${path}/`);
  }
}

/** Spares the disk a write when the file says so already. */
export function writeIfChanged(path: string, text: string): void {
  if (readIfExists(path) !== text) writeAtomic(path, text);
}
