import { usage } from '../../system/failure.js';
import { isWebUrl, splitDigest } from '../../system/web/url.js';
import { onOneLine } from '../schedule/job.js';
import { type SnippetInput, withoutSecrets } from './input.js';

export interface Tarball {
  url: string;
  digest: string;
}

/** Where `who` downloads papply, or undefined if --program says that it has one. */
export function tarballFor(who: string, { from, program }: SnippetInput['options']): Tarball | undefined {
  if (from && program) throw usage('--from and --program both say where papply comes from.', 'Give one of them.');
  if (program) return undefined;
  const hint = 'Serve papply-VERSION-linux-ARCH.tar.gz, and give --from URL#sha256=HEX. SHA256SUMS has the digest.';
  if (from === undefined) {
    throw usage(`${who} needs papply from somewhere.`, `${hint} If its image has papply, give --program PATH.`);
  }
  onOneLine(withoutSecrets([from], 'Serve the tarball where it needs no login.'));
  const { url, digest = '' } = splitDigest(from);
  if (!isWebUrl(url) || !URL.canParse(url)) throw usage(`--from: ${url} is not an http:// or https:// URL.`, hint);
  if (!/^[0-9a-f]{64}$/.test(digest)) throw usage(`--from: ${from} does not end in #sha256= and 64 hex digits.`, hint);
  return { url, digest };
}
