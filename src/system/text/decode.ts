import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Failure, type Stage, usage } from '../failure.js';

/** Where a value comes from: the file or URL as a message names it, and the line on which the value begins. */
export interface TextOrigin {
  name: string;
  stage: Stage;
  line?: number;
}

/** What is left of a byte of another encoding, or of UTF-16 with no byte order mark. */
export const BAD_CHARACTER = /[\0\ufffd]/;

/**
 * UTF-8, or UTF-16 with a byte order mark, with LF line ends. A byte that is not text becomes U+FFFD.
 * That does no harm in a comment, so it is for each parser to check the values that it takes.
 */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** In such bytes, a U+FFFD is the writer's own. */
export function isCleanUtf8(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** The refusal of a value that has a bad character. It does not quote the value, which may be a secret. */
export function badCharacterIn(value: string, { name, stage, line = 1 }: TextOrigin): Failure | undefined {
  const at = value.search(BAD_CHARACTER);
  if (at < 0) return undefined;
  const [why, hint] = value.includes('\0')
    ? ['it has NUL bytes', 'Make it UTF-8. UTF-16 is read only if it begins with a byte order mark.']
    : ['it has a byte of another encoding', 'Make it UTF-8. From Latin-1, "iconv -f latin1 -t utf-8" does that.'];
  const message = `${name}, line ${line + value.slice(0, at).split('\n').length - 1}: this is not UTF-8 text: ${why}.`;
  return stage === 'settings' ? usage(message, hint) : new Failure(stage, message, { hint });
}

export function assertText(value: string, origin: TextOrigin): void {
  const failure = badCharacterIn(value, origin);
  if (failure) throw failure;
}
