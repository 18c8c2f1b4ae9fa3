import { EXIT, Failure } from '../system/failure.js';

/** Exit 75: nothing is wrong, but this is not the time. */
export class NotNow extends Failure {
  readonly outcome: 'busy' | 'disabled';

  constructor(outcome: 'busy' | 'disabled', message: string, hint: string) {
    super('apply', message, { hint, exitCode: EXIT.notNow, final: true });
    this.outcome = outcome;
  }
}
