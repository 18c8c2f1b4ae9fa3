import { readFileSync } from 'node:fs';
import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import {
  type ConnectionOptions,
  checkServerIdentity,
  connect,
  createSecureContext,
  type SecureContext,
} from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { Failure, reasonOf } from '../failure.js';
import { systemCas } from './cas.js';
import { proxyFor } from './proxy.js';
import { connectTo } from './socket.js';
import { connectBySocks } from './socks.js';
import { hostOf, portOf } from './url.js';

export interface TlsOptions {
  caFile?: string;
  clientCert?: string;
  clientKey?: string;
}

/** Node keeps a request's `signal` from the agent, which must also stop a connection that is still being made. */
export interface AgentRequest extends RequestOptions {
  deadline: AbortSignal;
}

interface Lifetime {
  keepAlive?: boolean;
  signal?: AbortSignal;
}

/** The proxy libraries connect by themselves, to one address at a time. This outlasts two lost packets. */
const PROXY_ADDRESS_MS = 3500;

/** A Failure of its own, so that a wrong path is not taken for an outage and waited out. */
function readPem(file: string | undefined): Buffer | undefined {
  try {
    return file ? readFileSync(file) : undefined;
  } catch (error) {
    const hint = 'Check the paths in ca-file, client-cert and client-key.';
    throw new Failure('credentials', `Cannot read ${file}: ${reasonOf(error)}.`, { hint, cause: error });
  }
}

/** As in curl, a trusted CA need not be a root. */
function contextFor({ caFile, clientCert, clientKey }: TlsOptions): SecureContext {
  const ca = [systemCas(), readPem(caFile) ?? []].flat();
  const [cert, key] = [clientCert, clientKey ?? clientCert].map(readPem);
  return createSecureContext({ ca, cert, key, allowPartialTrustChain: true });
}

function secureOptions(url: URL, tls: TlsOptions): ConnectionOptions {
  const host = hostOf(url).replace(/\.$/, '');
  return {
    secureContext: contextFor(tls),
    servername: isIP(host) ? '' : host,
    // Given only a socket, Node would look for the proxy's name in the certificate of an address.
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  };
}

function parseProxy(address: string): URL {
  const proxy = URL.canParse(address) ? new URL(address) : undefined;
  if (!proxy || !/^(https?|socks4a?|socks5h?):$/.test(proxy.protocol)) {
    const hint = 'Name an HTTP, HTTPS or SOCKS proxy as curl takes it, or add the host to no-proxy.';
    throw new Failure(
      'settings',
      `papply cannot use the proxy ${proxy?.href ?? 'in its variables, which is no URL'}.`,
      { hint },
    );
  }
  // As in curl, a "%" that begins no escape stands for itself.
  for (const part of ['username', 'password'] as const) proxy[part] = encodeURIComponent(percentDecoded(proxy[part]));
  return proxy;
}

/** The part of a request that says how to reach the server of `url`. */
export function connectionFor(url: URL, tls: TlsOptions, { keepAlive, signal }: Lifetime): RequestOptions {
  const secure = url.protocol === 'https:' ? secureOptions(url, tls) : undefined;
  const address = proxyFor(url);
  const proxy = address === undefined ? undefined : parseProxy(address);
  if (proxy?.protocol.startsWith('http')) {
    const trust = proxy.protocol === 'https:' && { secureContext: contextFor({ caFile: tls.caFile }) };
    const how = { keepAlive, signal, autoSelectFamilyAttemptTimeout: PROXY_ADDRESS_MS, ...trust };
    return { ...secure, agent: new (secure ? HttpsProxyAgent : HttpProxyAgent)(proxy, how) };
  }
  const [host, port] = [hostOf(url), portOf(url)];
  const createConnection = ({ deadline }: AgentRequest, done: (error: unknown, socket?: Socket) => void): void => {
    (proxy ? connectBySocks(proxy, host, port, deadline) : connectTo(host, port, deadline))
      .then((socket) => (secure ? connect({ ...secure, socket }) : socket))
      .then((socket) => done(null, socket), done);
  };
  return { agent: Object.assign(new (secure ? https : http).Agent({ keepAlive }), { createConnection }) };
}

/** For many requests to one server: loading the CAs and shaking hands take far longer than a small download. */
export function keptConnections(url: string, tls: TlsOptions): RequestOptions {
  return connectionFor(new URL(url), tls, { keepAlive: true });
}
