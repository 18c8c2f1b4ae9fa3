import { shellJoin } from '../../../system/process/shell.js';
import { parseHost } from '../hosts/host.js';
import { type ConnectOptions, KEEPALIVE_SECONDS } from './connection.js';
import { type Route, routeTo } from './route.js';
import { Unreachable } from './unreachable.js';

const MAX_JUMPS = 8;

/** With these, ssh asks nothing, writes nothing under ~/.ssh, says why it fails, and runs only the command. */
const UNATTENDED = {
  batchmode: 'yes',
  controlmaster: 'no',
  updatehostkeys: 'no',
  hashknownhosts: 'no',
  loglevel: 'INFO',
  serveraliveinterval: KEEPALIVE_SECONDS,
  clearallforwardings: 'yes',
  permitlocalcommand: 'no',
  remotecommand: 'none',
  sessiontype: 'default',
  stdinnull: 'no',
  forkafterauthentication: 'no',
};

/** The host, and then each jump host on the way back to this machine. */
export async function hopsTo(route: Route, signal: AbortSignal, depth = 0): Promise<Route[]> {
  const last = route.jumps.at(-1);
  if (last === undefined) return [route];
  const where = `The ProxyJump of ${route.destination.at(-1)}`;
  if (depth >= MAX_JUMPS) {
    const hint = 'Leave the jump host out of the Host pattern that sets ProxyJump.';
    throw new Unreachable('final', `${where} forms a loop.`, hint);
  }
  const tokens: Record<string, unknown> = {
    h: route.hostname,
    n: route.destination.at(-1),
    p: route.port,
    r: route.user,
  };
  const expanded = last.replace(/%([hnpr])/g, (_, letter: string) => String(tokens[letter]));
  const jump = await routeTo(parseHost(expanded, where), signal);
  const jumps = route.jumps.length > 1 ? route.jumps.slice(0, -1) : jump.jumps;
  return [route, ...(await hopsTo({ ...jump, jumps }, signal, depth + 1))];
}

const literal = (text: string): string => text.replaceAll('%', '%%');
const quoted = (files: readonly string[]): string => files.map((file) => JSON.stringify(file)).join(' ');

/** ssh adds the config's keys to those of -i. So it gets the rest of the config as options, and reads none itself. */
function onlyWith(identities: readonly string[], { configured, options, globalKnownHosts }: Route): string[] {
  const keys = ['-oIdentitiesOnly=yes', ...identities.map((file) => `-oIdentityFile=${quoted([literal(file)])}`)];
  if (!configured.includes('identityfile')) return keys;
  const written = (name: string, value: string): string => {
    if (name === 'globalknownhostsfile' && value !== 'none') return quoted(globalKnownHosts);
    return /^[/~]/.test(value) && !name.endsWith('command') ? quoted([value]) : value;
  };
  const rest = configured.filter(
    (name) => !/^(host|identityfile|proxyjump|userknownhostsfile|setenv|.*forward)$/.test(name),
  );
  const settings = rest.flatMap((name) => (options[name] ?? []).map((value) => `-o${name}=${written(name, value)}`));
  return [...keys, '-F/dev/null', ...settings];
}

/** A host or a jump host, with the known_hosts file that ssh may add to. */
export interface Hop {
  route: Route;
  keyFile: string;
}

/** ssh's arguments for the first of `hops`. It would pass none of them on to a jump host, so each has its own ssh. */
export function sshArguments([hop, ...jumps]: readonly Hop[], options: ConnectOptions): string[] {
  if (!hop) return [];
  const { route, keyFile } = hop;
  const acceptsNew = options.acceptNewHostKeys || route.acceptsNew;
  const tunnel = [
    'ssh',
    '-W',
    `[${route.hostname}]:${route.port}`,
    ...sshArguments(jumps, { ...options, identities: [] }),
  ];
  const settings = [
    // An older ssh would refuse an option that it does not list.
    ...Object.entries(UNATTENDED).flatMap(([name, value]) => (route.options[name] ? `${name}=${value}` : [])),
    `ConnectTimeout=${route.connectSeconds}`,
    `StrictHostKeyChecking=${acceptsNew ? 'accept-new' : 'yes'}`,
    `UserKnownHostsFile=${quoted([keyFile, ...route.userKnownHosts].map(literal))}`,
    ...(jumps.length > 0 ? [`ProxyCommand=${literal(shellJoin(tunnel))}`] : []),
  ];
  const keys = options.identities.length > 0 ? onlyWith(options.identities, route) : [];
  return ['-Tax', ...settings.map((each) => `-o${each}`), ...keys, ...route.destination];
}
