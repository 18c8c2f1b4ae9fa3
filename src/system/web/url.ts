/** Whether a setting that takes a path or a URL was given a web address. */
export function isWebUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

/** Whether anyone on the network path could change what this address serves. */
export function isPlainText(location: string): boolean {
  return /^(http|git):\/\//i.test(location);
}

/** Splits `URL#sha256=HEX`. */
export function splitDigest(location: string): { url: string; digest?: string } {
  const [, url = location, digest] = /^(.*)#sha256=(.*)$/is.exec(location) ?? [];
  return { url, digest: digest?.toLowerCase() };
}
