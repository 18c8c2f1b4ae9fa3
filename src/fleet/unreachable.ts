import { Failure } from '../system/failure.js';

/**
 * Whether trying again can help. A connection that was `dropped` may work at once, a host that is `down` or not ready
 * may come up, and a `final` refusal needs a person.
 */
export type Prospect = 'dropped' | 'down' | 'final';

/** The papply on a host could not be asked, or gave no answer. */
export class Unreachable extends Failure {
  readonly prospect: Prospect;

  constructor(prospect: Prospect, message: string, hint?: string | null) {
    super('credentials', message, { hint: hint ?? undefined });
    this.prospect = prospect;
  }
}
