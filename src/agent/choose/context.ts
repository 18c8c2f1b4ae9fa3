import type { Revision, Source } from '../../code/source/source.js';
import type { Pin } from '../../contract/hold.js';
import type { Ledger } from '../../state/ledger/shape.js';
import type { Io } from '../../system/events.js';
import type { Holds } from './due.js';

/** What each step of a choice goes by. The steps write neither the ledger nor the pin, so doctor can take them too. */
export interface Context {
  source: Source;
  ledger: Ledger;
  pin: Pin | null;
  /** Only a run has any. */
  holds?: Holds;
  /** Told the commit that a classifier inside the repository is about to be taken from, unless that is held back. */
  onClassifierCommit?: (revision: Revision) => void;
  io: Io;
}
