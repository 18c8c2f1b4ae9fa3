import type { Request, Revision } from '../../code/source/source.js';
import { answersText } from '../../contract/bad-change.js';
import { clockTime, describeRejection, type Rejection, rejectionOf } from '../../contract/hold.js';
import { fallbackOf, releaseToStayOn } from '../../state/ledger/ledger.js';
import type { AppliedRelease, Ledger } from '../../state/ledger/shape.js';
import { Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { closedUntil } from '../../system/time/window.js';
import type { Options } from '../options.js';

/** What may keep a run from the commit that it wants. */
export interface Holds {
  ignoreRejected?: boolean;
  /** When the next window opens, if none is open now. */
  closedUntil?: Date;
}

/** The release to apply in place of the wanted commit. It has no reason if only the commit's modules could be newer. */
export interface Held {
  stay: AppliedRelease;
  reason: 'rejected' | 'window' | null;
  until: string | null;
}

/** A folder that someone tries by hand is held by nothing. */
export function holdsNow({ source, policy }: Options<'source' | 'policy'>): Holds | undefined {
  if (source.tried) return undefined;
  const { ignoreRejected, ignoreWindow, window } = policy;
  return { ignoreRejected, closedUntil: ignoreWindow ? undefined : closedUntil(window, new Date()) };
}

function rejectedText(commit: string, rejection: Rejection): string {
  const what = commit.startsWith(rejection.commit) ? '' : `includes ${shortCommit(rejection.commit)}, which `;
  return `${what}was rejected ${describeRejection(rejection)}`;
}

/** Throws if the commit is rejected, and there is nothing else to apply. */
export function heldBack(wanted: Revision, url: string, ledger: Ledger, holds: Holds): Held | undefined {
  const { ignoreRejected, closedUntil } = holds;
  const rejection = ignoreRejected ? undefined : rejectionOf(ledger, wanted.commit);
  if (!rejection && !closedUntil) return undefined;
  const stay = fallbackOf(ledger, url, wanted.branch) ?? releaseToStayOn(ledger);
  const isFromHere = stay?.url === url;
  // A repository that has moved has the same commits.
  if (stay && rejection && (isFromHere || !(stay.folder ?? wanted.folder)))
    return { stay, reason: 'rejected', until: null };
  if (rejection) {
    const message = `${shortCommit(wanted.commit)} ${rejectedText(wanted.commit, rejection)}.`;
    throw new Failure('release', `${message}\nThis machine has no other release to apply.`, {
      hint: `This lasts until ${answersText(rejection)}.\nTo try it anyway, add --ignore-rejected.`,
      noFallback: true,
    });
  }
  // A first run is not held, nor the first from a new address.
  if (!stay || !isFromHere || !closedUntil) return undefined;
  const isSame = stay.commit === wanted.commit && stay.branch === wanted.branch;
  return isSame ? { stay, reason: null, until: null } : { stay, reason: 'window', until: closedUntil.toISOString() };
}

/** A pin is never held by a window. One to a branch leaves the commit open, so a rejection still counts. */
export function holdsUnder(request: Pick<Request, 'from' | 'ref'>, holds: Holds): Holds {
  return request.from === 'pin' ? { ignoreRejected: holds.ignoreRejected || request.ref !== undefined } : holds;
}

/** Why a commit is held back, and how to overrule that. */
export function heldNotice(wanted: Revision, { reason, until }: Held, ledger: Ledger): [message: string, hint: string] {
  const what = wanted.folder
    ? `The new content of ${wanted.folder.path}`
    : `${wanted.branch} at ${shortCommit(wanted.commit)}`;
  const rejection = reason === 'rejected' && rejectionOf(ledger, wanted.commit);
  return rejection
    ? [
        `${what} is held back.\nIt ${rejectedText(wanted.commit, rejection).replace(/\.?$/, '.')}\nThis lasts until ${answersText(rejection)}.`,
        'To try it again: papply run --ignore-rejected',
      ]
    : [
        `${what} is waiting for the window, which opens at ${clockTime(until ?? '')}.`,
        'To apply it now: papply run --ignore-window',
      ];
}
