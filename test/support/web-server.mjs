// The site's web server, for inside the box: node web-server.mjs ROOT PORT [CERT KEY]
// It serves ROOT, logs each request to ROOT/../web.log, and misbehaves on request:
//   /stall/...   accepts and never answers        /drop/...         hangs up half way
//   /redirect?to=URL                               /status/CODE/...  answers with that code
//   /busy/...    answers 429 to the first request for each address, and then as it would without /busy
//   POST /reports saves the body in ROOT/../reports
//   /v3/...      files that stand for a Forge's answers
//   /git/...     git over HTTP, for the password in ROOT/../token if that file exists
import { spawn } from 'node:child_process';
import { appendFileSync, createWriteStream, existsSync, mkdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';

const [root, port, cert, key] = process.argv.slice(2);
const beside = (name) => join(root, '..', name);
let reports = 0;
const turnedAway = new Set();

function serveGit(request, response, url) {
  const password = Buffer.from(request.headers.authorization?.slice(6) ?? '', 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
  if (existsSync(beside('token')) && password !== readFileSync(beside('token'), 'utf8').trim()) {
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  }
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: beside('gitconfig'),
    GIT_PROJECT_ROOT: '/var/lib/gitolite3/repositories',
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'] ?? '',
    PATH_INFO: url.pathname.slice('/git'.length),
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'] ?? '',
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
  };
  const backend = spawn('git', ['http-backend'], { env });
  request.pipe(backend.stdin).on('error', () => {});
  backend.stdout.toArray().then((chunks) => {
    const answer = Buffer.concat(chunks);
    const end = answer.indexOf('\r\n\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(
      answer
        .toString('utf8', 0, end)
        .split('\r\n')
        .map((line) => line.split(': ')),
    );
    response.writeHead(Number.parseInt(Status, 10), headers).end(answer.subarray(end + 4));
  });
}

function serve(request, response) {
  const url = new URL(request.url, 'http://autoserver');
  appendFileSync(
    beside('web.log'),
    `${port} ${request.method} ${request.url} ${request.headers.authorization ?? '-'}\n`,
  );
  const [, route, code] = url.pathname.split('/');
  if (route === 'stall') return;
  if (route === 'busy') {
    if (request.method === 'GET' && !turnedAway.has(request.url)) {
      turnedAway.add(request.url);
      return response.writeHead(429).end();
    }
    request.url = request.url.slice('/busy'.length);
    return serve(request, response);
  }
  if (route === 'drop')
    return response.writeHead(200, { 'content-length': 1000 }).write('half', () => response.destroy());
  if (route === 'redirect') return response.writeHead(302, { location: url.searchParams.get('to') }).end();
  if (route === 'status')
    return response.writeHead(Number(code)).end(url.searchParams.get('body') ?? 'the server says no');
  if (route === 'git') return serveGit(request, response, url);
  if (route === 'reports') {
    mkdirSync(beside('reports'), { recursive: true });
    const name = `reports/${port}-${String(++reports).padStart(3, '0')}.${request.headers['content-type'].split('/')[1]}`;
    return request.pipe(createWriteStream(beside(name))).on('close', () => response.end());
  }
  if (route === 'v3' && code !== 'files') response.setHeader('content-type', 'application/json');
  const file = join(root, decodeURIComponent(url.pathname));
  const isFile = existsSync(file) && !file.endsWith('/');
  return isFile ? response.end(readFileSync(file)) : response.writeHead(404).end('<html>Not found</html>');
}

const server = cert
  ? https.createServer({ cert: readFileSync(cert), key: readFileSync(key) }, serve)
  : http.createServer(serve);
server.listen(Number(port), '127.0.0.1');
