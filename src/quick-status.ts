import { showStatus } from './cli/status.js';
import { resolveSettings } from './settings/resolve.js';
import { ignore } from './system/best-effort.js';
import { initProcess, setEntryPoint } from './system/process/self.js';
import { showIgnoredErrors } from './ui/plain-io.js';

const PLAIN = /^(--(json|check|prometheus))?$/;

/**
 * Answers the plain forms of `papply status`, which monitoring asks all day, without the time that oclif takes to load.
 * False leaves any other form, and any failure, to the command itself.
 */
export async function quickStatus(entry: string, args: readonly string[]): Promise<boolean> {
  const form = PLAIN.exec(args.join(' '));
  if (!form) return false;
  setEntryPoint(entry);
  initProcess();
  try {
    const resolved = resolveSettings({ flags: {} });
    showIgnoredErrors(resolved.settings);
    await showStatus(resolved, form[2] ? { [form[2]]: true } : {});
    return true;
  } catch (error) {
    ignore(error);
    return false;
  }
}
