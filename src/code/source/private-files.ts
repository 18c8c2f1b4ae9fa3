import { lstatSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { MEGABYTE } from '../../system/files/files.js';
import { which } from '../../system/process/environment.js';
import { someOf } from '../../system/text/text.js';
import { textInHead, workingCopyOf } from '../git/working-copy.js';
import { parsePuppetfile, readPuppetfile } from '../release/puppetfile.js';
import type { FolderScan } from './snapshot.js';

/** Neither a key nor a machine's facts is larger. */
const MAX_BYTES = 20 * MEGABYTE;

/** PEM and OpenPGP, with the start of the key itself, so that a template does not count. Then age's and PuTTY's. */
const PRIVATE_KEY =
  /PRIVATE KEY(?: BLOCK)?-----[^%$]{1,200}?[\w+/]{40}[^-]*|AGE-SECRET-KEY-\w+|^PuTTY-User-Key-File-\d[\s\S]*/gm;
const KEY_STORE = /\.(p12|pfx|jks|pk?8)$|key\.der$/i;
/** Facter's version or its network facts, in any of its formats. The last is what "papply facts" prints, however few its facts. */
const SAVED_FACTS = [
  /(^|["\s])facterversion(:| =>|"\s*[:,])/,
  /^ {0,2}"?networking"?(:| =>)\s[\s\S]*\bbindings"?(:| =>)/m,
  /^\s*\{\s*"certname"\s*:[\s\S]*"facts"\s*:/,
];

/** Without its NULs, UTF-16 reads as ASCII. */
const plain = (text: string): string => text.replace(/[\0\r]/g, '').trim();

/** The parts of a file that no other host may get. */
function privateIn(path: string): { kind: string; parts: string[] } | undefined {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
  const text = plain(readFileSync(path, 'utf8'));
  const keys = KEY_STORE.test(path) ? [text] : text.match(PRIVATE_KEY);
  if (keys) return { kind: 'a private key', parts: keys };
  return SAVED_FACTS.some((facts) => facts.test(text)) ? { kind: "a machine's facts", parts: [text] } : undefined;
}

/** It asks the nearest checkout, which may be a submodule. */
async function isCommitted(parts: readonly string[], path: string, io: Io): Promise<boolean> {
  const copy = which('git') ? workingCopyOf(dirname(path)) : undefined;
  const committed = copy && plain(await textInHead(copy, basename(path), io));
  return committed !== undefined && parts.every((part) => committed.includes(part));
}

/** The folders that r10k would fill on a host. */
function puppetfileModules(files: readonly string[], snapshot: string): string[] {
  return files
    .filter((file) => basename(file) === 'Puppetfile')
    .map(dirname)
    .flatMap((dir) =>
      parsePuppetfile(readPuppetfile(join(snapshot, dir))).modules.map((module) => join(dir, module, '/')),
    );
}

/**
 * Refuses a snapshot that would hand a host a private key, or another machine's facts. Hosts get what is committed anyway,
 * and the Puppetfile's modules. To leave such a file out instead could change the catalog.
 */
export async function refusePrivateFiles({ root, files }: FolderScan, snapshot: string, io: Io): Promise<void> {
  const modules = puppetfileModules(files, snapshot);
  const found: string[] = [];
  for (const file of files.filter((each) => !modules.some((module) => each.startsWith(module)))) {
    const held = privateIn(join(snapshot, file));
    if (held && !(await isCommitted(held.parts, join(root, file), io))) found.push(`${file} (${held.kind})`);
  }
  if (found.length === 0) return;
  throw new Failure('release', `Nothing was sent, since each host would get ${someOf(found, 5)}.`, {
    hint: 'Move that out of the folder, or have git ignore it. If every machine may read it, commit it.',
  });
}
