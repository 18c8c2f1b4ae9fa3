import { usage } from '../system/failure.js';
import { clip } from '../system/text/text.js';

/** The commit that a command line begins with. `wanted` says what to give. */
export function commitArgument(word: unknown, wanted: string): string {
  const given = String(word ?? '');
  if (/^[0-9a-f]{7,64}$/i.test(given)) return given.toLowerCase();
  throw usage(
    `${given && `"${clip(given, 80)}" is not a commit. `}${wanted}`,
    'It needs seven hex digits or more. "papply fleet status" shows each host\'s.',
  );
}
