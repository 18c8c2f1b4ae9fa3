import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import { connectTo } from './socket.js';
import { hostOf } from './url.js';

/** As in curl, only socks4a:// and socks5h:// have the proxy look the name up. */
export async function connectBySocks(proxy: URL, host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const { default: socks } = await import('socks');
  const type = proxy.protocol.startsWith('socks4') ? 4 : 5;
  const target = /[ah]:$/.test(proxy.protocol) ? host : (await lookup(host, type === 4 ? 4 : 0)).address;
  const at = { host: hostOf(proxy), port: Number(proxy.port) || 1080 };
  const socket = await connectTo(at.host, at.port, signal);
  const abort = (): unknown => socket.destroy();
  signal.addEventListener('abort', abort);
  const login = { userId: percentDecoded(proxy.username), password: percentDecoded(proxy.password) };
  await socks.SocksClient.createConnection({
    proxy: { ...at, ...login, type },
    command: 'connect',
    destination: { host: target, port },
    existing_socket: socket,
  }).finally(() => signal.removeEventListener('abort', abort));
  return socket;
}
