import { createPrivateKey, createPublicKey } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { type Credential, type DownloadOptions, loadCredential } from '../../code/credentials/load.js';
import { pathOrUrl } from '../../settings/kinds.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { Failure, messageOf, usage } from '../../system/failure.js';
import { ensureDir, readIfExists } from '../../system/files/files.js';
import { assertOnlyOurs } from '../../system/files/ownership.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { keyOf } from '../../system/hash.js';
import { isPlainText, isWebUrl } from '../../system/web/url.js';
import { retryOutages } from './retry.js';

/** Where one half of an eyaml key pair comes from. With no `to`, it goes under its own name into Puppet's confdir. */
export interface KeyDelivery {
  from: string;
  to?: string;
}

/** Reads `[DEST=]PATH` or `[DEST=]URL`. */
export function parseDelivery(text: string, allowHttp: boolean): KeyDelivery {
  const [, to, raw = ''] = /^(?:(\/[^=]*)=)?(.*)$/s.exec(text) ?? [];
  // A digest proves what a file holds, but does not hide it.
  if (isPlainText(raw) && !allowHttp) {
    throw usage(
      `--eyaml-key: ${raw} is unencrypted, so anyone on the network could read the key.`,
      'Serve it over HTTPS, or trust the network with --allow-http.',
    );
  }
  try {
    return { from: pathOrUrl.parse(raw, process.cwd()), to };
  } catch (error) {
    throw usage(`--eyaml-key: its source is not ${messageOf(error)}.`, 'Write PATH, URL, DEST=PATH or DEST=URL.');
  }
}

function checkPem(text: string, from: string): void {
  if (orUndefined(() => (text.includes('PRIVATE KEY') ? createPrivateKey(text) : createPublicKey(text)))) return;
  throw new Failure('credentials', `${from} is neither a private key with no passphrase, nor a public one.`, {
    hint: 'Give one of the two .pem files that "eyaml createkeys" made.',
  });
}

function save(path: string, text: string, emit: Emit): void {
  assertOnlyOurs(path, 'The eyaml key');
  const old = readIfExists(path);
  if (old === text) {
    emit('done', `${path} is up to date`);
    return;
  }
  ensureDir(dirname(path));
  // It may be the only copy.
  if (old !== undefined) writeAndSweep(`${path}.${keyOf(old)}.old`, old);
  writeAndSweep(path, text);
  emit(
    'done',
    `Wrote ${path}${old === undefined ? '' : `, and kept the earlier one as ${basename(path)}.${keyOf(old)}.old`}`,
  );
}

type DeliveryOptions = DownloadOptions & { confdir: string; maxWait: number };

/** What is to be at `path`. A source that worked only once must not fail a second bootstrap. */
async function load(from: string, path: string, options: DeliveryOptions, io: Io): Promise<string> {
  const kept = readIfExists(path);
  const fetch = (): Promise<Credential> => loadCredential(from, 'the eyaml key', options, io.signal);
  try {
    const { text } = await retryOutages(kept === undefined ? options.maxWait : 0, io, fetch);
    checkPem(text, from);
    return text.trimStart();
  } catch (error) {
    if (kept === undefined || io.signal.aborted) throw error;
    io.emit('warning', `${messageOf(error)} Keeping ${path} as it is.`);
    return kept;
  }
}

/** Goes by eyaml's own names, which differ only in "private" and "public". A half that is not given is read from its place. */
function refuseOddPairs(files: ReadonlyMap<string, string>): void {
  for (const path of files.keys()) {
    const halves = ['private', 'public'].map((half) =>
      join(dirname(path), basename(path).replace(/private|public/, half)),
    );
    const [secret, open] = halves.map((half) => files.get(half) ?? readIfExists(half));
    if (halves[0] === halves[1] || !secret || !open) continue;
    if (orUndefined(() => createPublicKey(secret).equals(createPublicKey(open)))) continue;
    throw new Failure('credentials', `${halves.join(' and ')} would not be a pair. No key was written.`, {
      hint: 'Give both halves of the same pair with --eyaml-key.',
    });
  }
}

/** Puts the keys in place, readable by their owner only, once all of them are at hand. Returns their paths. */
export async function deliverKeys(keys: readonly KeyDelivery[], options: DeliveryOptions, io: Io): Promise<string[]> {
  const files = new Map<string, string>();
  for (const { from, to } of keys) {
    const path = to ?? join(options.confdir, 'eyaml', basename(isWebUrl(from) ? new URL(from).pathname : from));
    if (files.has(path))
      throw usage(`Two eyaml keys would both go to ${path}.`, 'Give one of them as --eyaml-key DEST=SOURCE.');
    files.set(path, await load(from, path, options, io));
  }
  refuseOddPairs(files);
  for (const [path, text] of files) save(path, text, io.emit);
  return [...files.keys()];
}
