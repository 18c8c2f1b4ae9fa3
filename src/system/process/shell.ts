/** One word for a POSIX shell. Every shell string that papply builds is quoted here. */
export function shellQuote(word: string): string {
  return /^[\w@+:,./-][\w@+=:,./-]*$/.test(word) && !/^\w+=/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shellJoin(words: readonly string[]): string {
  return words.map(shellQuote).join(' ');
}
