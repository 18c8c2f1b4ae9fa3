import { asFailure } from '../../system/failure.js';

/** What a check has to say about one thing. */
export interface CheckResult {
  result: 'ok' | 'warning' | 'failed' | 'skipped';
  message: string;
  /** How to fix it. Every warning and failure has one. */
  hint: string | null;
  /** Shell commands that carry out the fix, in order. */
  commands: string[];
}

export interface Finding extends CheckResult {
  /** The name of the check, such as `remote`. */
  check: string;
}

/** Compiles as a run would, and gives the error, if any. It throws a secret's refusal. */
export type Compile = () => Promise<string | undefined>;

export const ok = (message: string): CheckResult => ({ result: 'ok', message, hint: null, commands: [] });

/** For what cannot be checked until an earlier failure is fixed. */
export const skipped = (message: string): CheckResult => ({ ...ok(message), result: 'skipped' });

export function warning(message: string, hint: string, ...commands: string[]): CheckResult {
  return { result: 'warning', message, hint, commands };
}

export function failed(message: string, hint: string, ...commands: string[]): CheckResult {
  return { result: 'failed', message, hint, commands };
}

/** The failure that a run would meet, in the run's own words. */
export function failedBy(error: unknown): CheckResult {
  const { message, hint } = asFailure(error, 'settings');
  return failed(message, hint ?? 'Fix that, and check again.');
}

/** What `judge` says, or the failure that it throws. */
export async function runCheck(
  judge: () => Promise<CheckResult | CheckResult[]> | CheckResult | CheckResult[],
): Promise<CheckResult[]> {
  try {
    return [await judge()].flat();
  } catch (error) {
    return [failedBy(error)];
  }
}

/** The problems, or else `allWell`. */
export function orOk(problems: readonly CheckResult[], allWell: string): CheckResult[] {
  return problems.length > 0 ? [...problems] : [ok(allWell)];
}

export const anyFailed = (results: readonly CheckResult[]): boolean =>
  results.some(({ result }) => result === 'failed');
