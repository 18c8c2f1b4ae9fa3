import { errorCode, Failure, reasonOf } from '../../system/failure.js';
import { MEGABYTE, readAtMost } from '../../system/files/files.js';
import { sha256 } from '../../system/hash.js';
import { assertText, decodeText } from '../../system/text/decode.js';
import { httpRequest, type TlsOptions } from '../../system/web/http.js';
import { isWebUrl, splitDigest } from '../../system/web/url.js';

export interface DownloadOptions extends TlsOptions {
  allowHttp: boolean;
  fetchTimeout: number;
}

export interface Credential {
  text: string;
  /** It came over plain HTTP with no digest, so anyone on the network could have written it. */
  unverified: boolean;
}

const DOWNLOAD_SECONDS = 30;
const MAX_CREDENTIAL_BYTES = MEGABYTE;

/** The bytes of a credential on this machine. */
export function readLocal(path: string, what: string): Buffer {
  const hint = 'Check the path.';
  let bytes: Buffer | undefined;
  try {
    bytes = readAtMost(path, MAX_CREDENTIAL_BYTES);
  } catch (error) {
    const reason = errorCode(error) === 'ENOENT' ? 'there is no such file' : reasonOf(error);
    throw new Failure('credentials', `Cannot read ${what} ${path}: ${reason}.`, { hint });
  }
  if (bytes) return bytes;
  const limit = `${MAX_CREDENTIAL_BYTES / MEGABYTE} MB`;
  throw new Failure('credentials', `${path} is larger than ${limit}, the limit for ${what}.`, { hint });
}

/** A small file, checked against the digest that its URL may end in. `hint` is for a server that says no. */
export async function download(
  location: string,
  what: string,
  options: DownloadOptions,
  signal: AbortSignal,
  hint = 'Check the URL, and that the server lets this machine read it.',
): Promise<{ body: Buffer; unverified: boolean }> {
  const { url, digest } = splitDigest(location);
  const response = await httpRequest({
    url,
    stage: 'credentials',
    what,
    tls: options,
    allowHttp: options.allowHttp || digest !== undefined,
    seconds: Math.min(DOWNLOAD_SECONDS, options.fetchTimeout),
    megabytes: MAX_CREDENTIAL_BYTES / MEGABYTE,
    signal,
  });
  if (!response.ok) {
    throw new Failure('credentials', `Could not download ${what}: ${url} answered ${response.statusLine}.`, {
      hint,
      kind: response.outage ? 'outage' : 'other',
    });
  }
  const actual = sha256(response.body);
  if (digest && !digest.split(',').includes(actual)) {
    throw new Failure('credentials', `${url} does not match its digest: expected sha256 ${digest}, got ${actual}.`, {
      hint: 'If the file was changed on purpose, add its digest: #sha256=OLD,NEW. If not, someone may be tampering with it.',
    });
  }
  return { body: response.body, unverified: response.plainText && !digest };
}

/** The text of a credential at a path or URL, tidied so that it reads the same however it was saved. */
export async function loadCredential(
  location: string,
  what: string,
  options: DownloadOptions,
  signal: AbortSignal,
): Promise<Credential> {
  const { body, unverified } = isWebUrl(location)
    ? await download(location, what, options, signal)
    : { body: readLocal(location, what), unverified: false };
  const text = decodeText(body);
  if (/^\s*<(!doctype|html|head|body|\?xml)/i.test(text)) {
    throw new Failure('credentials', `${location} is an HTML page, not ${what}.`, {
      hint: 'A login page or a proxy may be in the way. Use the address of the raw file.',
    });
  }
  const lines = text.split('\n').map((line) => line.trim());
  return { text: `${lines.join('\n').trimEnd()}\n`, unverified };
}

interface Token {
  user?: string;
  secret: string;
}

function faultIn(line: string): string | undefined {
  if (line === '') return 'is empty';
  if (line.includes('\n')) return 'has more than one line';
  return /\p{Cf}/u.test(line) ? 'has an invisible character' : undefined;
}

/** Reads a file that holds TOKEN or USER:TOKEN. */
export async function loadToken(file: string, options: DownloadOptions, signal: AbortSignal): Promise<Token> {
  const { text } = await loadCredential(file, 'the token file', options, signal);
  assertText(text, { name: file, stage: 'credentials' });
  const line = text.trim();
  const fault = faultIn(line);
  if (fault) {
    const hint = 'A token file holds one line: TOKEN, or USER:TOKEN.';
    throw new Failure('credentials', `${file} ${fault}.`, { hint });
  }
  const colon = line.indexOf(':');
  return colon > 0 ? { user: line.slice(0, colon).trim(), secret: line.slice(colon + 1).trim() } : { secret: line };
}
