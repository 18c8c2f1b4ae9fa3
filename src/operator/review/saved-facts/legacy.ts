import type { Reply } from '../../../puppet/compile/compiler.js';
import { someOf } from '../../../system/text/text.js';

/** What to say if a compile read legacy facts that were left out when the node's facts were saved. */
export function legacyFactsNote({ lackedFacts }: Reply<unknown>): string | undefined {
  if (!lackedFacts?.length) return undefined;
  return `The code reads legacy facts that the saved facts lack: ${someOf(lackedFacts, 5)}. "papply facts" and "puppet facts find" include them.`;
}
