import { hostname } from 'node:os';
import { accountHome, accountName } from '../../../system/process/environment.js';
import { exec } from '../../../system/process/process.js';
import { lastLines } from '../../../system/text/text.js';
import type { Host } from '../hosts/host.js';
import { Unreachable } from './unreachable.js';

const CONNECT_SECONDS = 20;

/** How ssh would reach a host. */
export interface Route {
  /** The name that was given to ssh. */
  alias: string;
  hostname: string;
  port: number;
  user: string;
  /** 4 or 6, or 0 for either. */
  family: number;
  connectSeconds: number;
  identityFiles: string[];
  identitiesOnly: boolean;
  certificateFiles: string[];
  /** The agent's socket. */
  agent?: string;
  /** The name that its key has in known_hosts. */
  keyName: string;
  /** Where ssh looks next, if `keyName` has a port in it. */
  portlessKeyName?: string;
  knownHostsCommand?: string;
  /** What each `%` letter stands for. */
  tokens: Readonly<Record<string, string | undefined>>;
  userKnownHosts: string[];
  globalKnownHosts: string[];
  /** The jump hosts, nearest to this machine first. */
  jumps: string[];
  proxyCommand?: string;
}

/** Reads what `ssh -G` prints. It leaves `~` and the `%` tokens in some values. */
function parseRoute(alias: string, listing: string): Route {
  const lines = listing.split('\n');
  const all = (name: string): string[] =>
    lines.flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
  const one = (name: string): string | undefined => all(name).find((value) => value !== 'none');
  const [host = alias, user = accountName(), port = '22'] = ['hostname', 'user', 'port'].map(one);

  const tokens: Route['tokens'] = {
    '%': '%',
    d: accountHome(),
    h: host,
    i: String(process.getuid?.()),
    k: one('hostkeyalias') ?? alias,
    L: hostname().split('.')[0],
    l: hostname(),
    n: alias,
    p: port,
    r: user,
    u: accountName(),
  };
  const expand = (text: string): string => text.replace(/%(.)/g, (whole, letter: string) => tokens[letter] ?? whole);
  const path = (text: string): string =>
    expand(text.replace(/^~(?=\/)/, '%d')).replace(/\$\{(\w+)\}/g, (_, name: string) => process.env[name] ?? '');
  // The files are printed on one line, unquoted, and a name can hold a space.
  const paths = (name: string): string[] =>
    one(name)
      ?.split(/ (?=[/~%.])/)
      .map(path) ?? [];

  const agent = (all('identityagent')[0] ?? 'SSH_AUTH_SOCK').replace(/^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/, '${$1}');
  const proxyCommand = one('proxycommand');
  return {
    alias,
    hostname: host,
    port: Number(port),
    user,
    family: { inet: 4, inet6: 6 }[one('addressfamily') ?? ''] ?? 0,
    connectSeconds: Number(one('connecttimeout')) || CONNECT_SECONDS,
    identityFiles: all('identityfile').flatMap((file) => (file === 'none' ? [] : path(file))),
    certificateFiles: all('certificatefile').map(path),
    identitiesOnly: one('identitiesonly') === 'yes',
    agent: agent === 'none' ? undefined : path(agent) || undefined,
    keyName: one('hostkeyalias') ?? (port === '22' ? host : `[${host}]:${port}`),
    portlessKeyName: one('hostkeyalias') || port === '22' ? undefined : host,
    knownHostsCommand: one('knownhostscommand'),
    tokens,
    userKnownHosts: paths('userknownhostsfile'),
    globalKnownHosts: paths('globalknownhostsfile'),
    jumps: one('proxyjump')?.split(',').map(expand) ?? [],
    proxyCommand: proxyCommand && expand(proxyCommand),
  };
}

/** The arguments that name a host to ssh. */
export function destination({ address, user, port }: Host): string[] {
  return [...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : []), '--', address];
}

/** Asks ssh itself, so that Match, Include and the system's config count as they do for the user. */
export async function routeTo(host: Host, signal: AbortSignal): Promise<Route> {
  const { ok, stdout, stderr } = await exec('ssh', ['-G', '-T', ...destination(host)], { signal, timeout: 60 });
  if (ok) return parseRoute(host.address, stdout);
  const hint = `Run "ssh -G ${host.address}", and fix what it reports.`;
  throw new Unreachable('final', `Cannot read the SSH config: ${lastLines(stderr) || 'ssh gave no answer.'}`, hint);
}
