import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import { connectTo } from './socket.js';
import { hostOf } from './url.js';

const [VERSION, NO_LOGIN, PASSWORD, CONNECT, NAME] = [5, 0, 2, 1, 3];
/** The size of the address in a reply, by its type. A name has its size before it. */
const ADDRESS_BYTES: Record<number, number> = { 1: 4, 4: 16 };

const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];

/** Connects through a SOCKS5 proxy (RFC 1928 and 1929). As in curl, only socks5h:// has the proxy look the name up. */
export async function connectBySocks(proxy: URL, host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const target = proxy.protocol === 'socks5h:' ? host : (await lookup(host)).address;
  const socket = await connectTo(hostOf(proxy), Number(proxy.port) || 1080, signal);
  const chunks = socket.iterator({ destroyOnReturn: false });
  const abort = (): unknown => socket.destroy();
  signal.addEventListener('abort', abort);
  let unread = Buffer.alloc(0);
  const read = async (size: number): Promise<Buffer> => {
    while (unread.length < size) {
      const { done, value } = await chunks.next();
      if (done) throw new Error('the SOCKS proxy hung up');
      unread = Buffer.concat([unread, value]);
    }
    const bytes = unread.subarray(0, size);
    unread = unread.subarray(size);
    return bytes;
  };
  const ask = async (request: number[], refusal: string, accepted = [0]): Promise<number> => {
    socket.write(Buffer.from(request));
    const status = (await read(2)).readUInt8(1);
    if (!accepted.includes(status)) throw new Error(`the SOCKS proxy ${refusal}`);
    return status;
  };
  try {
    const methods = proxy.username ? [NO_LOGIN, PASSWORD] : [NO_LOGIN];
    if ((await ask([VERSION, methods.length, ...methods], 'wants another login', methods)) === PASSWORD) {
      const login = [proxy.username, proxy.password].flatMap((text) => counted(percentDecoded(text)));
      await ask([1, ...login], 'refused the login');
    }
    await ask([VERSION, CONNECT, 0, NAME, ...counted(target), port >> 8, port & 255], 'could not connect');
    const size = ADDRESS_BYTES[(await read(2)).readUInt8(1)] ?? (await read(1)).readUInt8();
    await read(size + 2);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    signal.removeEventListener('abort', abort);
    await chunks.return?.();
  }
}
