// A disable or a pin that has ended waits in a file of its own, in case the clock was wrong.

import { renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Hold, hasExpired } from '../contract/hold.js';
import { namesIn, remove } from '../system/files/files.js';
import { isLongOver } from './clock.js';
import type { Paths } from './paths.js';

type Reader = (file: string) => Hold | null | undefined;

const prefixOf = (file: string): string => `${basename(file)}.ended-`;

/** Those that were once `file`, the last to end first. */
export function endedFiles(file: string): string[] {
  const names = namesIn(dirname(file)).filter((name) => name.startsWith(prefixOf(file)));
  return names.reverse().map((name) => join(dirname(file), name));
}

export function setAside(file: string, { until }: Hold): void {
  renameSync(file, join(dirname(file), `${prefixOf(file)}${until?.replace(/\W/g, '')}`));
}

/** The file of one that is back. That is only while the clock shows a time within it. */
export function revivedFile(file: string, read: Reader): string | undefined {
  return endedFiles(file).find((each) => {
    const ended = read(each);
    return ended && Date.parse(ended.at) <= Date.now() && !hasExpired(ended);
  });
}

export function forgetLongOver(file: string, read: Reader, paths: Paths): void {
  for (const each of endedFiles(file)) {
    const ended = read(each);
    if (ended && isLongOver(ended, paths)) remove(each);
  }
}
