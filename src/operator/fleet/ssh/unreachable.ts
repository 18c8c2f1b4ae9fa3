import { Failure } from '../../../system/failure.js';

/**
 * Whether trying again can help. A connection that was `dropped` may work at once, a host that is `down` or not ready
 * may come up, and a `final` refusal needs a person.
 */
export type Retry = 'dropped' | 'down' | 'final';

/** The papply on a host could not be asked, or gave no answer. */
export class Unreachable extends Failure {
  readonly retry: Retry;

  constructor(retry: Retry, message: string, hint?: string | null) {
    super('credentials', message, { hint: hint ?? undefined });
    this.retry = retry;
  }
}
