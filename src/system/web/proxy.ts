import { BlockList, isIP } from 'node:net';
import { orUndefined } from '../best-effort.js';
import { hostOf, portOf } from './url.js';

/** As in curl and git, either case will do, but not HTTP_PROXY. */
export function proxyVariable(name: string, env: NodeJS.ProcessEnv = process.env): string {
  return env[name] || (name !== 'http_proxy' && env[name.toUpperCase()]) || '';
}

function inRange(address: string, range: string): boolean {
  const family = isIP(address) === 6 ? 'ipv6' : 'ipv4';
  const [network = '', bits = family === 'ipv6' ? 128 : 32] = range.split('/');
  const list = new BlockList();
  if (isIP(network) === isIP(address)) orUndefined(() => list.addSubnet(network, Number(bits), family));
  return list.check(address, family);
}

/** As in curl, a name stands for its subdomains too, and an address may be a range. Other tools add "*." and a port. */
function isCovered(url: URL, entry: string): boolean {
  const [, bracketed, plain, port] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(entry) ?? [];
  const pattern = bracketed ?? plain ?? entry;
  const host = hostOf(url).replace(/\.$/, '');
  if (port && Number(port) !== portOf(url)) return false;
  if (pattern.startsWith('*') && host.endsWith(pattern.slice(1))) return true;
  return isIP(host) ? inRange(host, pattern) : `.${host}`.endsWith(`.${pattern.replace(/^\.|\.$/g, '')}`);
}

/** The address of the proxy that the variables name for `url`, if any. With no scheme, it is an HTTP proxy. */
export function proxyFor(url: URL): string | undefined {
  const proxy = proxyVariable(`${url.protocol.slice(0, -1)}_proxy`) || proxyVariable('all_proxy');
  const exceptions = proxyVariable('no_proxy')
    .toLowerCase()
    .split(/[\s,]+/);
  if (!proxy || exceptions.some((entry) => entry && isCovered(url, entry))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
