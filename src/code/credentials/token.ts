import { Failure } from '../../system/failure.js';
import { assertText } from '../../system/text/decode.js';
import { type DownloadOptions, loadCredential } from './source.js';

export interface Token {
  user?: string;
  secret: string;
}

function faultIn(line: string): string | undefined {
  if (line === '') return 'is empty';
  if (line.includes('\n')) return 'has more than one line';
  return /\p{Cf}/u.test(line) ? 'has a character that cannot be seen' : undefined;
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
