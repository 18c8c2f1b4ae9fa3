// The real programs of earlier releases, which scripts/needs.sh builds from this repository's history.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const DIR = '.cache/releases';

/** A release's package, on this machine. */
export const debOf = (version) => fileURLToPath(new URL(`../../${DIR}/${version}/papply.deb`, import.meta.url));
/** Its program, as a throwaway machine sees it. */
export const programOf = (version) => `/opt/checkout/${DIR}/${version}/usr/bin/papply`;

export function needRelease(version, { skip }) {
  if (existsSync(debOf(version))) return;
  const reason = `papply ${version} is built from a commit that this clone lacks. Try: git fetch --unshallow`;
  console.warn(`Skipped: ${reason}`);
  skip(reason);
}
