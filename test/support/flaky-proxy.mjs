// Passes connections on to sshd, after spoiling the first few: node flaky-proxy.mjs PORT drop|stall COUNT BYTES
// A spoilt connection is dropped, or goes silent, once the server has sent BYTES.
import net from 'node:net';

const [port, fault, count, bytes] = process.argv.slice(2);
let connections = 0;

net
  .createServer((client) => {
    const server = net.connect(22, '127.0.0.1');
    let allowance = Number.POSITIVE_INFINITY;
    // A probe of the port sends nothing, and does not count.
    client.once('data', () => {
      if (++connections <= Number(count)) allowance = Number(bytes);
      console.log('connection');
    });
    client.pipe(server);
    server.on('data', (chunk) => {
      allowance -= chunk.length;
      if (allowance >= 0) client.write(chunk);
      else if (fault === 'drop') client.destroy();
    });
    for (const [one, other] of [
      [client, server],
      [server, client],
    ])
      one.on('error', () => {}).on('close', () => other.destroy());
  })
  .listen(Number(port), '127.0.0.1');
