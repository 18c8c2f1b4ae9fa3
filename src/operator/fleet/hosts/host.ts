import { isIP, isIPv6 } from 'node:net';
import { usage } from '../../../system/failure.js';
import { clip } from '../../../system/text/text.js';

export interface Host {
  /** As the user wrote it. */
  name: string;
  /** A host name, an address, or an alias in the SSH config. */
  address: string;
  user?: string;
  port?: number;
}

// Both end up in ssh's arguments and in the user's ProxyCommand, so neither may look like an option or hold shell syntax.
const ADDRESS = /^\w[\w.+-]{0,252}$/;
const USER = /^\w[\w.@+-]{0,255}$/;

export function isUserName(text: string): boolean {
  return USER.test(text);
}

/** Reads `[user@]host[:port]`. An IPv6 address needs brackets only before a port. `where` names the source, for errors. */
export function parseHost(name: string, where?: string): Host {
  const refuse = (why: string): Error =>
    usage(
      `${where ? `${where}: ` : ''}${clip(JSON.stringify(name), 80)} is not a host: ${why}.`,
      'Write HOST, USER@HOST or USER@HOST:PORT.',
    );
  const [, user, place = ''] = /^(?:ssh:\/\/)?(?:(.*)@)?(.*)$/s.exec(name) ?? [];
  const [, bracketed, bare, port] = (isIPv6(place) ? null : /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/s.exec(place)) ?? [];
  const address = bracketed ?? bare ?? place;
  if (name.startsWith('-') || address.startsWith('-')) throw refuse('it begins with "-"');
  if (/\s/.test(name)) throw refuse('it has a space in it');
  if (user !== undefined && !isUserName(user)) throw refuse('what comes before "@" is not a user name');
  if (!ADDRESS.test(address) && !isIPv6(address)) throw refuse('a name has only letters, digits, ".", "_" and "-"');
  if (bracketed !== undefined && port === undefined && !isIP(address)) throw refuse('only an address goes in brackets');
  if (port !== undefined && !(Number(port) >= 1 && Number(port) <= 65_535)) throw refuse('a port is from 1 to 65535');
  return { name, address, user, port: port === undefined ? undefined : Number(port) };
}
