import { createPrivateKey, createPublicKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Credential, DownloadOptions } from '../../credentials/source.js';
import { loadCredential } from '../../credentials/source.js';
import { pathOrUrl } from '../../settings/kinds.js';
import type { Emit, Io } from '../../system/events.js';
import { Failure, messageOf, usage } from '../../system/failure.js';
import { ensureDir, readIfExists, writeAtomic } from '../../system/files.js';
import { keyOf } from '../../system/hash.js';
import { assertOnlyOurs } from '../../system/ownership.js';
import { orUndefined } from '../../system/passed-over.js';
import { isPlainText, isWebUrl } from '../../system/url.js';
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
      `--eyaml-key: ${raw} is plain text, so anyone on the network could read the key.`,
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
  if (old !== undefined) writeAtomic(`${path}.${keyOf(old)}.old`, old);
  writeAtomic(path, text);
  emit(
    'done',
    `Wrote ${path}${old === undefined ? '' : `, and kept the earlier one as ${basename(path)}.${keyOf(old)}.old`}`,
  );
}

/** Puts a key in place, readable by its owner only. Returns its path. */
export async function deliverKey(
  { from, to }: KeyDelivery,
  options: DownloadOptions & { confdir: string; maxWait: number },
  io: Io,
): Promise<string> {
  const path = to ?? join(options.confdir, 'eyaml', basename(isWebUrl(from) ? new URL(from).pathname : from));
  const load = (): Promise<Credential> => loadCredential(from, 'the eyaml key', options, io.signal);
  // A link that works only once, or a file that was removed after use, must not fail a second bootstrap.
  const loading = existsSync(path)
    ? load().catch((error: unknown) => {
        io.signal.throwIfAborted();
        io.emit('warning', `${messageOf(error)} Keeping ${path} as it is.`);
      })
    : retryOutages(options.maxWait, io, load);
  const text = (await loading)?.text;
  if (text === undefined) return path;
  checkPem(text, from);
  save(path, text, io.emit);
  return path;
}
