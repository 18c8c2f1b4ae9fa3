import { diskFault } from '../../system/failure.js';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

/** How git, curl, a proxy and r10k's Forge client each lead up to an HTTP status. */
const status = (codes: string): RegExp =>
  new RegExp(`(returned error:|HTTP( code)?|tunnel failed, response|with status|response:) (${codes})\\b`);

/** The server was there, so that trying again at once may work. */
const DROPPED = anyOf(
  /connection (reset|closed|to \S+ closed)|closed by remote|broken pipe|early EOF|unexpected disconnect/,
  /hung up unexpectedly|RPC failed|transfer closed|empty reply|(recv|send) failure|not closed cleanly|end of file reached/,
  /non-properly terminated|error in the (pull|push) function|GnuTLS recv error|SSL_ERROR_SYSCALL|unexpected eof/,
  status('408|429|50[234]'),
);

const UNREACHABLE = anyOf(
  /connection refused|could not resolve (host|proxy)|no route to host|is unreachable|timed out|not responding/,
  /(failed|couldn't|unable) to connect|unable to look up/,
  /failed to open TCP connection|getaddrinfo|execution expired|Net::(Open|Read)Timeout/,
  status('50[015-9]|5[1-9]\\d'),
);

/** The first pattern that matches gives the cure. */
const REFUSALS: readonly [RegExp, string][] = [
  [/permission denied \(/i, 'The server refused the key. Check --ssh-key, and that the key may read this repository.'],
  [
    /authentication failed|could not read (username|password)|error: 40[13]/i,
    'Check --token-file, and that the token may read this repository. Bitbucket, and a deploy token of GitLab, need USER:TOKEN in that file.',
  ],
  [/certificate|SSL: /i, 'If your own CA signed the server, name it with --ca-file.'],
  [
    /transport '(http|git)' not allowed|protocol "?http"? (not supported|disabled)/i,
    'That is plain text. Use an encrypted address, or trust the network with --allow-http.',
  ],
  [/bad configuration option|bad owner or permissions|terminating, \d+ bad/i, 'Mend the SSH config.'],
  [/host key verification failed/i, "Check the server's host key."],
  // Over HTTPS, the second is all that an old git gets to see.
  [
    /mismatched object format|expected flush after ref listing/,
    'If it is a SHA-256 repository, install git 2.29 or newer. If not, read the log of the git server.',
  ],
  [/file name too long|invalid refspec '\^/i, 'Give that branch or tag a shorter name.'],
  [/ssh: (command )?not found/i, 'Install the OpenSSH client, or run "papply bootstrap".'],
  [
    /denied|not found|does not appear to be a git repo/i,
    'Check the address of the repository, and that this machine may read it.',
  ],
];

/** An address or a path can hold any word, as that of a module for certificates does. */
export const withoutNames = (said: string): string =>
  said.replace(/\S+/g, (word) => (/:\/\/|\/.*\/|\.git\b/.test(word) && !/ssh:$/.test(word) ? 'NAME' : word));

/** A fault of this machine's disk in git's output. What the server says of its own disk does not count. */
export function localDiskFault(output: string): ReturnType<typeof diskFault> {
  // ssh passes on the words of a server that ends the session, with nothing to mark them.
  if (output.includes('Could not read from remote repository')) return undefined;
  const ownLines = output.split(/[\r\n]/).filter((line) => !/(^|\s)(remote|remote error|batch response):/.test(line));
  return diskFault(withoutNames(ownLines.join('\n')));
}

/** What to do, if git's output says that the server or this machine answered no. */
export function hintForRefusal(output: string): string | undefined {
  const words = withoutNames(output);
  return REFUSALS.find(([pattern]) => pattern.test(words))?.[1];
}

/**
 * Whether these words of git's or r10k's say that a server is out of reach, and nothing worse: `dropped` if trying again
 * at once may work, and `down` if it takes a wait.
 */
export function outageIn(said: string): 'dropped' | 'down' | undefined {
  if (localDiskFault(said) || hintForRefusal(said)) return undefined;
  const words = withoutNames(said);
  if (UNREACHABLE.test(words)) return 'down';
  return DROPPED.test(words) ? 'dropped' : undefined;
}
