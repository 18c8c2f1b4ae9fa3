// Servers that curl gets on with, each of which answers "classes: []". Its argument is a folder with the keys.
// 8101 is HTTP, 8102 HTTPS, 8103 a proxy, 8104 that proxy over TLS, and 8105 is not strict about HTTP.
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';

const [key, cert] = ['server.key', 'server.pem'].map((name) => readFileSync(`${process.argv[2]}/${name}`));
const ANSWER = 'classes: []\n';
const isLogin = (header) => header === `Basic ${btoa('ann:50%off')}`;

function answer({ url, headers }, response) {
  const redirect = (location) => response.writeHead(302, { location }).end();
  const hops = Number(/^\/hops\/(\d+)/.exec(url)?.[1]);
  if (hops) return redirect(`/hops/${hops - 1}`);
  if (url === '/moved') return redirect(`http://${headers.host}/private`);
  if (url === '/elsewhere') return redirect('http://127.0.0.2:8101/private');
  if (url === '/accent') return redirect(Buffer.from('/café').toString('latin1'));
  if (url === '/cookies') response.setHeader('set-cookie', 'a'.repeat(30_000));
  const refused = url === '/private' ? !isLogin(headers.authorization) : /^\/caf(?!%c3%a9$)/i.test(url);
  response.writeHead(refused ? 403 : 200).end(ANSWER);
}

function tunnel({ url, headers }, near) {
  near.on('error', () => {});
  if (!isLogin(headers['proxy-authorization'])) return near.end('HTTP/1.1 407 Who?\r\n\r\n');
  const far = net.connect(Number(url.split(':').at(-1)), '127.0.0.1', () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
  near.pipe(far.on('error', () => {})).pipe(near);
}

http.createServer(answer).listen(8101);
https.createServer({ key, cert }, answer).listen(8102);
http.createServer().on('connect', tunnel).listen(8103);
https.createServer({ key, cert }).on('connect', tunnel).listen(8104);
const sloppy = `HTTP/1.0 200 OK\nContent-Type: text/yaml\nX-Folded: a\n b\u0001\n\n${ANSWER}`;
net.createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(sloppy))).listen(8105);
