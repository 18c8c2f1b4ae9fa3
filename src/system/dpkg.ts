import { namesIn } from './files/files.js';
import { allProcesses } from './process/table.js';

export const REPAIR_DPKG = 'dpkg --configure -a && apt-get install --fix-broken';

export const DPKG_ADVICE = `dpkg was interrupted, and no package can be installed until that is fixed. Run: ${REPAIR_DPKG}`;

/** The advice, if `text` holds apt's or dpkg's complaint about an install that was broken off. */
export function dpkgHint(text: string): string | undefined {
  if (/dpkg was interrupted|dpkg --configure -a/.test(text)) return DPKG_ADVICE;
  const [, name] = /package (\S+) needs to be reinstalled/.exec(text) ?? [];
  return name && `The install of ${name} was interrupted. Install its .deb again, with dpkg -i.`;
}

/** apt's own test: dpkg's journal holds entries, and no dpkg is at work on them. */
export function dpkgIsInterrupted(): boolean {
  const journal = namesIn('/var/lib/dpkg/updates');
  return journal.some((name) => /^\d+$/.test(name)) && !allProcesses().some(({ name }) => name === 'dpkg');
}
