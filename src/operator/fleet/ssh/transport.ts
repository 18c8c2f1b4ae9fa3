import { connect } from 'node:net';
import { dirname } from 'node:path';
import { Duplex } from 'node:stream';
import { ensureDir } from '../../../system/files/files.js';
import { drain, start } from '../../../system/process/process.js';
import { shellJoin } from '../../../system/process/shell.js';
import { lastLines } from '../../../system/text/text.js';
import { parseHost } from '../hosts/host.js';
import type { HostKeyOptions } from './known-hosts.js';
import { destination, type Route, routeTo } from './route.js';
import { Unreachable } from './unreachable.js';

const MAX_JUMPS = 8;

/** Each of these keeps ssh from prompting, or from writing under ~/.ssh. New keys go into the first file listed. */
function safeOptions(jump: Route, { hostKeyFile, acceptNewHostKeys }: HostKeyOptions): string[] {
  if (acceptNewHostKeys) ensureDir(dirname(hostKeyFile));
  const files = [hostKeyFile, ...jump.userKnownHosts].map((file) => JSON.stringify(file.replaceAll('%', '%%')));
  return [
    'BatchMode=yes',
    'ControlMaster=no',
    'UpdateHostKeys=no',
    'CheckHostIP=no',
    `StrictHostKeyChecking=${acceptNewHostKeys ? 'accept-new' : 'yes'}`,
    `UserKnownHostsFile=${files.join(' ')}`,
  ];
}

/**
 * The shell command whose stdin and stdout lead to the host, if it is behind a ProxyJump or a ProxyCommand.
 * `ssh -J` would not pass those options on to the earlier hops, so each hop is spelt out.
 */
export async function proxyFor(
  route: Route,
  options: HostKeyOptions,
  signal: AbortSignal,
  depth = 0,
): Promise<string | undefined> {
  const last = route.jumps.at(-1);
  if (last === undefined) return route.proxyCommand;
  if (depth >= MAX_JUMPS) {
    const hint = 'Leave the jump host out of the Host pattern that sets ProxyJump.';
    throw new Unreachable('final', `The ProxyJump of ${route.alias} leads round in a circle.`, hint);
  }
  const host = parseHost(last, `The ProxyJump of ${route.alias}`);
  const jump = await routeTo(host, signal);
  const earlier = route.jumps.slice(0, -1);
  const before = await proxyFor(earlier.length > 0 ? { ...jump, jumps: earlier } : jump, options, signal, depth + 1);
  const settings = [...safeOptions(jump, options), ...(before ? [`ProxyCommand=${before.replaceAll('%', '%%')}`] : [])];
  const target = `[${route.hostname}]:${route.port}`;
  return shellJoin(['ssh', ...settings.flatMap((each) => ['-o', each]), '-W', target, ...destination(host)]);
}

/** The bytes to and from a host's sshd. */
interface Transport {
  stream: Duplex;
  /** Ends it, and gives what a proxy printed. */
  close(): Promise<string>;
}

function direct({ hostname, port, family }: Route): Transport {
  const stream = connect({ host: hostname, port, family, noDelay: true });
  const close = async (): Promise<string> => {
    stream.destroy();
    return '';
  };
  return { stream, close };
}

function proxied(command: string): Transport {
  const child = start('/bin/sh', ['-c', `exec ${command}`], { cwd: process.cwd(), stdio: ['pipe', 'pipe', 'pipe'] });
  const { stdin, stdout, stderr } = child.process;
  let output = '';
  stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    output = (output + chunk).slice(-8192);
  });
  const stream = Duplex.from({ readable: stdout, writable: stdin });
  const close = async (): Promise<string> => {
    // A proxy that has failed may still be saying why.
    await drain(stderr);
    stream.destroy();
    await child.stop();
    return lastLines(output.replaceAll('\r', ''));
  };
  return { stream, close };
}

export function openTransport(route: Route, proxy: string | undefined): Transport {
  const transport = proxy ? proxied(proxy) : direct(route);
  transport.stream.on('error', () => {});
  return transport;
}
