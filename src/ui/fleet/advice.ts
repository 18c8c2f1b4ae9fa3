import type { HostResult } from '../../operator/fleet/result.js';
import { shellQuote } from '../../system/process/shell.js';

const FOR_THE_HOST = /(?<="|: )papply (doctor|history|run|plan|pin|unpin|disable|enable|rollback)\b([^"\n]*)/g;

/**
 * A host's hint is for someone who is on it: here, "papply run" would apply the code to the controller.
 * This gives it the fleet's commands, with HOST for the name.
 */
export function forTheController(hint: string): string {
  return hint.replace(FOR_THE_HOST, (whole, command: string, rest: string) =>
    // The fleet has no doctor, and does not pass that flag on.
    command === 'doctor' || rest.includes('--verbose') ? `ssh HOST ${whole}` : `papply fleet ${command}${rest} HOST`,
  );
}

/** The cure for a host's error, and how to see more of it. */
export function adviceFor({ error, run, outcome }: HostResult): string {
  const hint = forTheController(error?.hint ?? '').replace(/(?<="|: )papply show\b/g, 'papply fleet show HOST');
  // A plan is the one no-op run that nobody is said to have started, and no host keeps it.
  const isKept = run && (!run.noop || run.startedBy);
  const pointer = outcome === 'failed' && isKept && !hint.includes('papply fleet show');
  return [hint, pointer && 'To see the run: papply fleet show HOST'].filter(Boolean).join('\n');
}

/** Advice that is about one host can be pasted as it is. */
export function naming([only = '', ...others]: readonly string[], text: string): string {
  return others.length > 0
    ? text
    : text.replace(
        /((?:papply fleet [^"\n]{1,200} |(?:"|: )ssh ))HOST\b/g,
        (_, start: string) => start + shellQuote(only),
      );
}
