import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Failure, type Stage, usage } from '../failure.js';

/** Where some bytes came from, and what they may hold. */
export interface Origin {
  /** The file or URL, as a message names it. */
  name: string;
  stage: Stage;
  /** Drops the comments, where a stray byte does no harm, and keeps every line end. */
  withoutComments: (text: string) => string;
}

/** Text as an editor would show it, with LF line ends. A byte that is not text becomes U+FFFD. */
export function decodeLoosely(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** The refusal of decoded text that has a NUL or a stray byte outside its comments. */
export function textFault(text: string, origin: Origin, stray = /[\0\ufffd]/): Failure | undefined {
  if (!stray.test(text)) return undefined;
  const code = origin.withoutComments(text);
  const found = stray.exec(code);
  if (!found) return undefined;
  const line = code.slice(0, found.index).split('\n').length;
  const [why, hint] = code.includes('\0')
    ? ['it has NUL bytes', 'Make it UTF-8. UTF-16 is read only if it begins with a byte order mark.']
    : ['it has a byte of another encoding', 'Make it UTF-8. From Latin-1, "iconv -f latin1 -t utf-8" does that.'];
  const message = `${origin.name}, line ${line}: this is not UTF-8 text: ${why}.`;
  return origin.stage === 'settings' ? usage(message, hint) : new Failure(origin.stage, message, { hint });
}

/** UTF-8, or UTF-16 with a byte order mark. Anything else is refused. */
export function decodeText(bytes: Uint8Array, origin: Origin): string {
  const text = decodeLoosely(bytes);
  // Sound UTF-8 may hold a U+FFFD of its own.
  const fault = textFault(text, origin, isUtf8(bytes) ? /\0/ : undefined);
  if (fault) throw fault;
  return text;
}
