import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { exec } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';

const SECONDS = 120;

export async function asks(question: 'is-active' | 'is-enabled', unit: string, io: Io): Promise<boolean> {
  return (await exec('systemctl', [question, '--quiet', unit], { signal: io.signal, timeout: SECONDS })).ok;
}

/** Returns what it printed. */
export async function systemctl(args: readonly string[], io: Io): Promise<string> {
  const { ok, stdout, stderr } = await exec('systemctl', args, { signal: io.signal, timeout: SECONDS });
  if (ok) return stdout.trim();
  throw new Failure('apply', `systemctl ${args.join(' ')} failed: ${lastLines(stderr) || 'it did not answer.'}`, {
    hint: 'Mend that and run this again, or choose another --schedule.',
  });
}
