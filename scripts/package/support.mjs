// Which versions of Node still get security fixes, by the Node project's release schedule.

/** What `npm run release` carries. */
const RELEASED_WITH = 24;

/** The last day of support, as YYYY-MM-DD. Until 26 there were two versions a year, and the odd one was short-lived. */
export function endOfSupport(major) {
  if (major > 26) return `${2003 + major}-04-30`;
  return major % 2 === 0 ? `${2016 + major / 2}-04-30` : `${2013 + (major + 1) / 2}-06-01`;
}

const isSupported = (major, now) => now.toISOString().slice(0, 10) <= endOfSupport(major);

export function recommendedMajor(now = new Date()) {
  let major = RELEASED_WITH;
  while (!isSupported(major, now)) major++;
  return major;
}

/** Undefined while that version is supported. */
export function supportWarning(major, now = new Date()) {
  if (isSupported(major, now)) return undefined;
  return `Node ${major} left support on ${endOfSupport(major)}, and gets no security fixes.
These packages run it as root. To download a supported Node and carry that, run:
  npm run package -- --node ${recommendedMajor(now)}
With no network, unpack an official Linux build and give --node its bin/node.`;
}
