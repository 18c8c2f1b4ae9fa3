import { formatDuration } from '../system/duration.js';
import { diskCure, Failure, type FailureDetails } from '../system/failure.js';
import type { ExecResult } from '../system/process.js';
import { shellJoin, shellQuote } from '../system/shell.js';
import { lastLines } from '../system/text.js';

export interface RemoteFacts {
  url: string;
  fetchTimeout: number;
  fetchDeadline: number;
  /** The `known-hosts` and `ssh-config` settings. */
  knownHosts?: string;
  sshConfig?: string;
}

export const RAISE_DEADLINE = 'For a big fetch on a slow line, raise --fetch-deadline, or set it to 0 for no limit.';

const DROPPED =
  /connection (reset|closed|to \S+ closed)|closed by remote|broken pipe|early EOF|unexpected disconnect|hung up unexpectedly|RPC failed|transfer closed|empty reply|returned error: 50[234]/i;
const UNREACHABLE =
  /connection refused|could not resolve|no route to host|unreachable|timed out|not responding|failed to connect|couldn't connect|unable to connect|returned error: 5\d\d/i;

/** The first pattern that matches git's words gives the cure. */
const REFUSALS: readonly [RegExp, string][] = [
  [/permission denied \(/i, 'The server refused the key. Check --ssh-key, and that the key may read this repository.'],
  [
    /authentication failed|could not read (username|password)|error: 40[13]/i,
    'Check --token-file, and that the token may read this repository.',
  ],
  [/certificate|SSL: |gnutls/i, 'If your own CA signed the server, name it with --ca-file.'],
  [
    /transport '(http|git)' not allowed|protocol "?http"? (not supported|disabled)/i,
    'That is plain text. Use an encrypted address, or trust the network with --allow-http.',
  ],
  [/bad configuration option|bad owner or permissions|terminating, \d+ bad/i, 'Mend the SSH config.'],
  [/file name too long/i, 'Give that branch or tag a shorter name.'],
  [/ssh: (command )?not found/i, 'Install the OpenSSH client, or run "papply bootstrap".'],
  [
    /denied|not found|does not appear to be a git repo/i,
    'Check the address of the repository, and that this machine may read it.',
  ],
];

/** git's words without its progress lines and its boilerplate. */
function gist(stderr: string): string {
  const noise =
    /\d% \(|^remote: (Enumerating|Total)|^Please make sure|^and the repository exists|^fatal: Could not read from|^no such identity/;
  return lastLines(
    stderr
      .split(/[\r\n]/)
      .filter((line) => !noise.test(line))
      .join('\n'),
  );
}

function hostKeyProblem(stderr: string, remote: RemoteFacts): [string, FailureDetails] {
  const host = /host key (?:for|is known for) (\S+) (?:has changed|and you)/i.exec(stderr)?.[1] ?? remote.url;
  const changed = stderr.includes('has changed');
  const sent = /SHA256:[\w+/]+/.exec(stderr)?.[0];
  const message = changed
    ? `The host key of ${host} has changed: it now sends ${sent}.`
    : `The host key of ${host} is not known.`;
  if (remote.knownHosts)
    return [message, { hint: `If that is the server's real key, add it to ${remote.knownHosts}.` }];
  const file = /^Offending \S+ key in (.*):\d+\s*$/m.exec(stderr)?.[1];
  const hint = file
    ? `Someone may be posing as the server. If its key was replaced on purpose, run: ${shellJoin(['ssh-keygen', '-R', host, '-f', file])}`
    : 'Your SSH config accepts only known keys. Add this one to known_hosts, or use --known-hosts.';
  return [message, { hint }];
}

function describe({ stderr, limit }: ExecResult, remote: RemoteFacts): [string, FailureDetails] {
  const unreachable = { hint: 'Check that the git server is up, and that this machine can reach it.', outage: true };
  if (limit === 'timeout') {
    const message = `Fetching ${remote.url} did not end within ${formatDuration(remote.fetchDeadline)}, the fetch-deadline.`;
    return [message, { hint: RAISE_DEADLINE, outage: true }];
  }
  if (limit || /timed out during banner|not responding/.test(stderr)) {
    return [`${remote.url} stalled: no progress for ${remote.fetchTimeout} s, the fetch-timeout.`, unreachable];
  }
  if (stderr.includes('Host key verification failed')) return hostKeyProblem(stderr, remote);
  const owned = /dubious ownership in repository at '(.*)'/.exec(stderr)?.[1];
  if (owned) {
    const hint = `Its owner could run code as root here. To trust them, run: git config --system --add safe.directory ${shellQuote(owned)}`;
    return [`${remote.url} belongs to another user, so git refuses it.`, { hint }];
  }
  const said = gist(stderr).replace(/\/\S*\/served_config/g, remote.sshConfig ?? '$&');
  const message = `Could not fetch ${remote.url}: ${said || 'the connection was dropped.'}`;
  const hint = diskCure(stderr) ?? REFUSALS.find(([pattern]) => pattern.test(said))?.[1];
  if (hint) return [message, { hint }];
  return [
    message,
    UNREACHABLE.test(said) || wasDropped(stderr) ? unreachable : { hint: 'Run with --debug for details.' },
  ];
}

/** Whether a connection was made and then lost, so that trying again at once may work. */
export function wasDropped(stderr: string): boolean {
  const said = gist(stderr);
  return (
    !diskCure(said) &&
    !UNREACHABLE.test(said.replace(/returned error: 50[234]/, '')) &&
    (said === '' || DROPPED.test(said))
  );
}

export function remoteFailure(result: ExecResult, remote: RemoteFacts): Failure {
  return new Failure('fetch', ...describe(result, remote));
}
