import { lstatSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { MEGABYTE } from '../../system/files/files.js';
import { which } from '../../system/process/environment.js';
import { someOf } from '../../system/text/text.js';
import { isInHead, workingCopyOf } from '../git/working-copy.js';
import type { FolderScan } from './snapshot.js';

/** Neither a key nor a machine's facts is larger. */
const MAX_BYTES = 20 * MEGABYTE;

/** PEM and OpenPGP, with the start of the key itself, so that a template does not count. Then age's and PuTTY's. */
const PRIVATE_KEY = /PRIVATE KEY(?: BLOCK)?-----[^%$]{1,200}?[\w+/]{40}|AGE-SECRET-KEY-\w|^PuTTY-User-Key-File-\d/m;
const KEY_STORE = /\.(p12|pfx|jks)$/i;
/** Facter always gives its version. The other is what "papply facts" prints, however few its facts. */
const SAVED_FACTS = /(^|["\s])facterversion(:|"\s*[:,])|^\s*\{\s*"certname"\s*:[\s\S]*"facts"\s*:/;

function kindOf(path: string): string | undefined {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
  // Without its NULs, UTF-16 reads as ASCII.
  const text = readFileSync(path, 'latin1').replaceAll('\0', '');
  if (KEY_STORE.test(path) || PRIVATE_KEY.test(text)) return 'a private key';
  return SAVED_FACTS.test(text) ? "a machine's facts" : undefined;
}

/** It asks the nearest checkout, which may be a submodule. */
async function isCommitted(path: string, io: Io): Promise<boolean> {
  const copy = which('git') ? workingCopyOf(dirname(path)) : undefined;
  return copy !== undefined && isInHead(copy, basename(path), io);
}

/**
 * Refuses a snapshot that would hand a host a private key, or another machine's facts. Hosts get what is committed anyway,
 * and the modules that r10k installs. To leave such a file out instead could change the catalog.
 */
export async function refusePrivateFiles(scan: FolderScan, snapshot: string, io: Io): Promise<void> {
  const installed = new Set(scan.ignoredModules);
  const found: string[] = [];
  for (const file of scan.files.filter((each) => !installed.has(each))) {
    const kind = kindOf(join(snapshot, file));
    if (kind && !(await isCommitted(join(scan.root, file), io))) found.push(`${file} (${kind})`);
  }
  if (found.length === 0) return;
  throw new Failure('release', `Nothing was sent, since each host would get ${someOf(found, 5)}.`, {
    hint: 'Move that out of the folder, or have git ignore it. If every machine may read it, commit it.',
  });
}
