// What choosing a release starts from, and what it comes to.
import type { EncAnswer } from '../../code/classify/answer.js';
import type { Release, Request, Revision, Source } from '../../code/source/source.js';
import type { Pin } from '../../contract/hold.js';
import type { Ledger } from '../../state/ledger/shape.js';
import type { Io } from '../../system/events.js';
import type { Failure } from '../../system/failure.js';
import type { Held, Holds } from './held-back.js';

/** What each step of a choice goes by. The steps themselves write nothing, so doctor can take them too. */
export interface ChoiceContext {
  source: Source;
  ledger: Ledger;
  pin: Pin | null;
  /** Only a run has any. */
  holds?: Holds;
  /** Gives the ledger, once it has the bad changes that a commit carries on. Only a holder of the lock has this. */
  review?: (revision: Revision) => Promise<Ledger>;
  /** Told the commit that a classifier inside the repository is about to be taken from, unless that is held back. */
  onClassifierCommit?: (revision: Revision) => void;
  io: Io;
}

/** What a run is to apply. `revision` is what it wants, even if that is `held`. A failure has what was known by then. */
export type Choice =
  | { kind: 'ready'; request: Request; node?: EncAnswer; revision: Revision; release: Release; held?: Held }
  | { kind: 'skip'; request: Request; revision: Revision; held?: Held }
  | { kind: 'failed'; request?: Request; node?: EncAnswer; revision?: Revision; failure: Failure; held?: Held };

export type ReadyChoice = Extract<Choice, { kind: 'ready' }>;
