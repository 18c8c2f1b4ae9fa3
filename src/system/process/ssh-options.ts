import { accountHome } from './environment.js';

/** The values of each option, by its name in lower case. */
export type SshOptions = Readonly<Record<string, string[] | undefined>>;

/** Reads what `ssh -G` prints. */
export function parseSshOptions(printed: string): SshOptions {
  const options: Record<string, string[]> = {};
  for (const [, spelling = '', value = ''] of printed.matchAll(/^(\w+) (.*)$/gm)) {
    // A new sshd prints its own with capitals, and ssh may follow.
    const name = spelling.toLowerCase();
    options[name] = [...(options[name] ?? []), value];
  }
  return options;
}

/** Expands a leading `~` as ssh does. */
export const inHome = (path: string): string => path.replace(/^~(?=\/)/, accountHome);
