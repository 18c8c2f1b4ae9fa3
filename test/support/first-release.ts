import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const DIR = '.cache/first-release';

/** The package of the real papply 1.0.0, on this machine. scripts/needs.sh builds it. */
export const FIRST_DEB = fileURLToPath(new URL(`../../${DIR}/papply.deb`, import.meta.url));
/** Its program, as a throwaway machine sees it. */
export const FIRST_PAPPLY = `/opt/checkout/${DIR}/usr/bin/papply`;

export function needFirstRelease({ skip }) {
  if (existsSync(FIRST_DEB)) return;
  const reason = 'papply 1.0.0 is built from commit 5b71f38, which this clone lacks. Try: git fetch --unshallow';
  console.warn(`Skipped: ${reason}`);
  skip(reason);
}
