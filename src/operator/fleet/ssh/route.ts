import { existsSync } from 'node:fs';
import { exec } from '../../../system/process/process.js';
import { inHome, parseSshOptions, type SshOptions } from '../../../system/process/ssh-options.js';
import { lastLines } from '../../../system/text/text.js';
import type { Host } from '../hosts/host.js';
import { Unreachable } from './unreachable.js';

const CONNECT_SECONDS = 20;

/** How ssh would reach a host. */
export interface Route {
  /** The arguments that name it to ssh. */
  destination: string[];
  options: SshOptions;
  /** The options that the SSH config changes from ssh's own defaults. */
  configured: string[];
  hostname: string;
  port: number;
  user: string;
  connectSeconds: number;
  /** The name that its key has in known_hosts. */
  keyName: string;
  /** Whether the SSH config lets in a host whose key is not known. */
  acceptsNew: boolean;
  userKnownHosts: string[];
  globalKnownHosts: string[];
  /** The jump hosts, nearest to this machine first. */
  jumps: string[];
}

/** ssh prints a list of files unquoted, and a name can hold a space. So each is the longest run of words that exists. */
function filesIn(words: readonly string[]): string[] {
  if (words.length === 0) return [];
  const names = words.map((_, last) => inHome(words.slice(0, last + 1).join(' ')));
  const last = Math.max(0, names.findLastIndex(existsSync));
  return [names[last] || [], filesIn(words.slice(last + 1))].flat();
}

async function optionsFor(args: readonly string[], signal: AbortSignal): Promise<SshOptions> {
  const { ok, stdout, stderr } = await exec('ssh', ['-G', '-T', ...args], { signal, timeout: 60, cwd: process.cwd() });
  if (!ok) {
    const hint = `Run "ssh -G ${args.at(-1)}", and fix what it reports.`;
    throw new Unreachable('final', `Cannot read the SSH config: ${lastLines(stderr) || 'ssh gave no answer.'}`, hint);
  }
  return parseSshOptions(stdout);
}

let defaults: SshOptions | undefined;

/** Asks ssh itself, so that Match, Include and the system's config count as they do for the user. */
export async function routeTo({ address, user, port }: Host, signal: AbortSignal): Promise<Route> {
  const destination = [...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : []), '--', address];
  const options = await optionsFor(destination, signal);
  defaults ??= await optionsFor(['-F', '/dev/null', 'localhost'], signal);
  const one = (name: string): string | undefined => options[name]?.find((value) => value !== 'none');
  const hostname = one('hostname') ?? address;
  return {
    destination,
    options,
    configured: Object.keys(options).filter((name) => String(options[name]) !== String(defaults?.[name])),
    hostname,
    port: Number(one('port')),
    user: one('user') ?? '',
    connectSeconds: Number(one('connecttimeout')) || CONNECT_SECONDS,
    keyName: one('hostkeyalias') ?? (one('port') === '22' ? hostname : `[${hostname}]:${one('port')}`),
    acceptsNew: /^(accept-new|false)$/.test(one('stricthostkeychecking') ?? ''),
    userKnownHosts: filesIn(one('userknownhostsfile')?.split(' ') ?? []),
    globalKnownHosts: filesIn(one('globalknownhostsfile')?.split(' ') ?? []),
    jumps: one('proxyjump')?.split(',') ?? [],
  };
}
