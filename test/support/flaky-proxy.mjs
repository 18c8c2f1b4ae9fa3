// Passes connections on to sshd, after spoiling the first few: node flaky-proxy.mjs PORT drop|stall|trickle COUNT BYTES
// A spoilt connection is dropped, goes silent, or slows to 20 kB a second, once the server has sent BYTES.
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
    let backlog = Buffer.alloc(0);
    const drip = setInterval(() => {
      if (backlog.length > 0) client.write(backlog.subarray(0, 2000));
      backlog = backlog.subarray(2000);
    }, 100);
    client.on('close', () => clearInterval(drip));
    client.pipe(server);
    server.on('data', (chunk) => {
      allowance -= chunk.length;
      if (allowance >= 0) client.write(chunk);
      else if (fault === 'drop') client.destroy();
      else if (fault === 'trickle') backlog = Buffer.concat([backlog, chunk]);
    });
    for (const [one, other] of [
      [client, server],
      [server, client],
    ])
      one.on('error', () => {}).on('close', () => other.destroy());
  })
  .listen(Number(port), '127.0.0.1');
