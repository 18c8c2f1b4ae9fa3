import { clip, printable } from '../../system/text/text.js';

/** A machine's text as one line of bounded length, without the marks that hide text or turn it around. */
export function plain(text: string, limit = 200): string {
  // Nearly all text is like this, and a large fleet has a million pieces of it.
  if (text.length <= limit && /^[ -~]*$/.test(text)) return text;
  const visible = printable(text.slice(0, 4 * limit)).replace(/\p{Cf}/gu, '');
  return clip(visible.replace(/\s+/g, ' ').trim(), limit).replace(/\p{Cs}/gu, '');
}

export const plainOrNull = (text: string | null | undefined, limit?: number): string | null =>
  (text && plain(text, limit)) || null;
