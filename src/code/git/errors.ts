import { DEBUG_HINT, diskFault, Failure, type FailureDetails } from '../../system/failure.js';
import type { ExecResult } from '../../system/process/process.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';
import { lastLines } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';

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

/** The first pattern that matches gives the hint. */
const REFUSALS: readonly [RegExp, string][] = [
  [/permission denied \(/i, 'The server refused the key. Check --ssh-key, and that the key may read this repository.'],
  [
    /authentication failed|could not read (username|password)|error: 40[13]/i,
    'Check --token-file, and that the token may read this repository. Bitbucket, and a deploy token of GitLab, need USER:TOKEN in that file.',
  ],
  [/certificate|SSL: /i, 'If your own CA signed the server, name it with --ca-file.'],
  [
    /transport '(http|git)' not allowed|protocol "?http"? (not supported|disabled)/i,
    'That address is unencrypted. Use an encrypted address, or trust the network with --allow-http.',
  ],
  [/bad configuration option|bad owner or permissions|terminating, \d+ bad/i, 'Fix the SSH config.'],
  [/host key verification failed/i, "Check the server's host key."],
  // Over HTTPS, the second is all that an old git gets to see.
  [
    /mismatched object format|expected flush after ref listing/,
    'If it is a SHA-256 repository, install git 2.29 or newer. If not, read the log of the git server.',
  ],
  [/file name too long|invalid refspec '\^/i, 'Give that branch or tag a shorter name.'],
  [/ssh: (command )?not found/i, 'Install the OpenSSH client.'],
  [
    /denied|not found|does not appear to be a git repo/i,
    'Check the address of the repository, and that this machine may read it.',
  ],
];

/** An address or a path can hold any word, as that of a module for certificates does. */
const withoutNames = (output: string): string =>
  output.replace(/\S+/g, (word) => (/:\/\/|\/.*\/|\.git\b/.test(word) && !/ssh:$/.test(word) ? 'NAME' : word));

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
 * Whether the output of git or r10k says that a server is out of reach, and nothing worse: `dropped` if trying again
 * at once may work, and `down` if it takes a wait.
 */
export function outageIn(output: string): 'dropped' | 'down' | undefined {
  if (localDiskFault(output) || hintForRefusal(output)) return undefined;
  const words = withoutNames(output);
  if (UNREACHABLE.test(words)) return 'down';
  return DROPPED.test(words) ? 'dropped' : undefined;
}

export interface RemoteSettings {
  url: string;
  fetchTimeout: number;
  fetchDeadline: number;
  /** The `known-hosts` and `ssh-config` settings. */
  knownHosts?: readonly string[];
  sshConfig?: readonly string[];
}

export const RAISE_DEADLINE = 'For a big fetch on a slow line, raise --fetch-deadline, or set it to 0 for no limit.';

/** git's output without its progress lines and its boilerplate. */
export function summarise(stderr: string, lines?: number): string {
  const noise =
    /\d% \(|^remote: (Enumerating|Total)|^Please make sure|^and the repository exists|^fatal: Could not read from|^no such identity/;
  const kept = stderr.split(/[\r\n]/).filter((line) => !noise.test(line));
  return lastLines(kept.join('\n'), lines);
}

function hostKeyProblem(stderr: string, remote: RemoteSettings): [string, FailureDetails] {
  const host = /host key (?:for|is known for) (\S+) (?:has changed|and you)/i.exec(stderr)?.[1] ?? remote.url;
  const changed = stderr.includes('has changed');
  const sent = /SHA256:[\w+/]+/.exec(stderr)?.[0];
  const message = changed
    ? `The host key of ${host} has changed: it now sends ${sent}.`
    : `The host key of ${host} is not known.`;
  if (remote.knownHosts)
    return [message, { hint: `If that is the server's real key, add it to ${remote.knownHosts.join(' or ')}.` }];
  const file = /^Offending \S+ key in (.*):\d+\s*$/m.exec(stderr)?.[1];
  const hint = file
    ? `Someone may be posing as the server. If its key was replaced on purpose, run: ${shellJoin(['ssh-keygen', '-R', host, '-f', file])}`
    : 'Your SSH config accepts only known keys. Add this one to known_hosts, or use --known-hosts.';
  return [message, { hint }];
}

/** It gives no details if the cause is not one that papply knows. */
function describe({ stderr, limit }: ExecResult, remote: RemoteSettings): [string, FailureDetails?] {
  const unreachable: FailureDetails = {
    hint: 'Check that the git server is up, and that this machine can reach it.',
    kind: 'outage',
  };
  if (limit === 'timeout') {
    const message = `Fetching ${remote.url} did not end within ${formatDuration(remote.fetchDeadline)}, the fetch-deadline.`;
    return [message, { hint: RAISE_DEADLINE, kind: 'outage' }];
  }
  if (limit || /timed out during banner|not responding/.test(stderr)) {
    return [`${remote.url} stalled: no progress for ${remote.fetchTimeout} s, the fetch-timeout.`, unreachable];
  }
  if (stderr.includes('Host key verification failed')) return hostKeyProblem(stderr, remote);
  const owned = /dubious ownership in repository at '(.*)'/.exec(stderr)?.[1];
  // A server's git can say the same, of a folder and a user there.
  if (owned && /^(\/|file:)/.test(remote.url)) {
    const hint = `Its owner could run code as root here. To trust them, run: git config --system --add safe.directory ${shellQuote(owned)}`;
    return [`${remote.url} belongs to another user, so git refuses it.`, { hint }];
  }
  const summary = summarise(stderr).replace(/\/\S*\/served_config/g, remote.sshConfig?.join(' or ') ?? '$&');
  const message = `Could not fetch ${remote.url}: ${summary || 'the connection was dropped.'}`;
  const disk = localDiskFault(stderr);
  const hint = hintForRefusal(summary);
  if (disk || hint) return [message, disk ?? { hint }];
  return outageIn(summary) || wasDropped(stderr) ? [message, unreachable] : [message];
}

/** Whether a connection was made and then lost, so that trying again at once may work. */
export function wasDropped(stderr: string): boolean {
  const summary = summarise(stderr);
  return summary === '' || outageIn(summary) === 'dropped';
}

/** What a failed fetch shows, for those that can try another way. */
interface Symptoms {
  /** Whether the fetch failed for being shallow. */
  shallow: 'yes' | 'maybe' | 'no';
  /** The cache may be damaged, even if git also reports a lost connection. */
  corruption: boolean;
  /** The server lacks a commit that was asked for by its id. */
  unknownCommit: boolean;
}

/** git failed while it talked to a server. */
export class RemoteFailure extends Failure {
  readonly symptoms: Symptoms;

  /** `unused` names what plain git would have used on this machine, and papply did not. */
  constructor(result: ExecResult, remote: RemoteSettings, unused: readonly string[]) {
    const [message, details] = describe(result, remote);
    const unlike = unused.length > 0 ? `Unlike plain git, papply did not use ${unused.join(' or ')}. ` : '';
    super('fetch', message, { ...details, hint: unlike + (details?.hint ?? DEBUG_HINT) });
    const output = result.limit ? '' : withoutNames(result.stderr);
    // The second follows a repack that was killed before it had taken the commits that it dropped off the shallow list.
    const isShallow = /does not support shallow|(error in object|object not found): unshallow/.test(output);
    this.symptoms = {
      // A server can refuse in its own words.
      shallow: isShallow ? 'yes' : !details || /\s(shallow|deepen)\b/i.test(output) ? 'maybe' : 'no',
      corruption: /corrupt|bad object|unresolved delta/.test(output),
      unknownCommit: output.includes('not our ref'),
    };
  }
}

/** Undefined for any other error. */
export function symptomsOf(error: unknown): Symptoms | undefined {
  return error instanceof RemoteFailure ? error.symptoms : undefined;
}
