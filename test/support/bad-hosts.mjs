// Servers that are no use to an SSH client, on 127.0.0.1: 2201 stalls, 2202 resets, 2203 hangs up and 2204 talks nonsense.
import { createServer } from 'node:net';

const manners = {
  2201: () => {},
  2202: (socket) => socket.once('data', () => socket.resetAndDestroy()).write('SSH-2.0-OpenSSH_9.2\r\n'),
  2203: (socket) => socket.end(),
  2204: (socket) => socket.write(`SSH-2.0-OpenSSH_9.2\r\n${'\u00ff'.repeat(64)}`),
};
for (const [port, greet] of Object.entries(manners)) {
  createServer((socket) => greet(socket.on('error', () => {}))).listen(Number(port), '127.0.0.1');
}
