import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import http, { type AgentOptions, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createSecureContext, rootCertificates } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { ignore } from '../best-effort.js';
import { EXIT, errorCode, Failure, messageOf, reasonOf, type Stage } from '../failure.js';
import { MEGABYTE } from '../files/files.js';
import { milliseconds, sleep } from '../time/duration.js';

export interface TlsOptions {
  caFile?: string;
  clientCert?: string;
  clientKey?: string;
}

export interface HttpRequest {
  url: string;
  /** Errors are filed under this stage, and call the thing by this name: "the SSH key". */
  stage: Stage;
  what: string;
  tls: TlsOptions;
  allowHttp: boolean;
  /** For the whole exchange, redirects included. */
  seconds: number;
  megabytes: number;
  signal?: AbortSignal;
  /** Makes it a POST. */
  upload?: { file: string; type: string };
  /** For a request that is safe to repeat. It follows no redirect, which could lead its headers or its body astray. */
  direct?: { method: string; headers: Record<string, string>; body?: string };
  /** From `keptConnections`. */
  connections?: RequestOptions;
}

export interface HttpResponse {
  ok: boolean;
  status: number;
  /** `404 Not Found`. */
  statusLine: string;
  body: Buffer;
  /** Whether any hop was plain HTTP. */
  plainText: boolean;
  /** The server is busy or broken, as opposed to one that answered no. */
  outage: boolean;
  /** The seconds that it asks to be left alone for. */
  retryAfter: number;
  /** Where a redirect that was not followed leads. */
  location?: string;
}

/** The answer is larger than the request allows. */
export class TooLarge extends Failure {}

const MAX_REDIRECTS = 5;
const RETRIES = 2;
/** A server that asks for a longer wait than this is left alone until the next run. */
const MAX_RETRY_AFTER = 10;
const BUSY = [408, 429, 502, 503, 504];
const DROPPED = /^(ECONNRESET|EPIPE|ERR_SSL_UNEXPECTED_EOF\w*)$/;

export const SYSTEM_CA_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Node trusts only its own list, but a site expects the CAs that it installed on the machine to count. */
export function systemCas(): string {
  const bundle = SYSTEM_CA_BUNDLES.find(existsSync);
  return bundle ? readFileSync(bundle, 'utf8') : rootCertificates.join('\n');
}

/** A Failure of its own, so that a wrong path is not taken for an outage and waited out. */
function readPem(file: string | undefined): Buffer | undefined {
  try {
    return file ? readFileSync(file) : undefined;
  } catch (error) {
    const hint = 'Check the paths in ca-file, client-cert and client-key.';
    throw new Failure('credentials', `Cannot read ${file}: ${reasonOf(error)}.`, { hint, cause: error });
  }
}

function tlsSettings({ caFile, clientCert, clientKey }: TlsOptions): RequestOptions {
  const ca = [systemCas(), readPem(caFile) ?? []].flat();
  return { ca, cert: readPem(clientCert), key: readPem(clientKey ?? clientCert) };
}

function connectionFor(url: URL, tls: TlsOptions, how: AgentOptions & { signal?: AbortSignal }): RequestOptions {
  const secure = url.protocol === 'https:';
  const proxy = getProxyForUrl(url.href);
  return {
    ...(secure && { secureContext: createSecureContext(tlsSettings(tls)) }),
    agent: proxy
      ? new (secure ? HttpsProxyAgent : HttpProxyAgent)(proxy, how)
      : new (secure ? https : http).Agent({ keepAlive: how.keepAlive }),
  };
}

/** For many requests to one server: loading the CAs and shaking hands take far longer than a small download. */
export function keptConnections(url: string, tls: TlsOptions): RequestOptions {
  return connectionFor(new URL(url), tls, { keepAlive: true });
}

function send(url: URL, request: HttpRequest, signal: AbortSignal): Promise<IncomingMessage> {
  const { tls, upload, direct, connections } = request;
  const secure = url.protocol === 'https:';
  const options: RequestOptions = {
    ...(connections ?? connectionFor(url, tls, { signal })),
    method: direct?.method ?? (upload ? 'POST' : 'GET'),
    headers: {
      'user-agent': 'papply',
      ...direct?.headers,
      ...(upload && { 'content-type': upload.type, 'content-length': statSync(upload.file).size }),
    },
    signal,
  };
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', reject);
    const outgoing = (secure ? https : http).request(url, options, resolve).on('error', reject);
    if (upload) createReadStream(upload.file).on('error', reject).pipe(outgoing);
    else outgoing.end(direct?.body);
  });
}

async function readBody(response: IncomingMessage, request: HttpRequest): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > request.megabytes * MEGABYTE) {
      const message = `${request.url} sent more than the limit of ${request.megabytes} MB for ${request.what}.`;
      throw new TooLarge(request.stage, message, { hint: 'Check that the URL is the right one.' });
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function followRedirects(request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  let url = new URL(request.url);
  let plainText = false;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    plainText ||= url.protocol !== 'https:';
    if (plainText && !request.allowHttp) {
      const pin = request.stage === 'credentials' ? `pin its content with ${request.url}#sha256=HEX, ` : '';
      throw new Failure(request.stage, `${request.url} redirects to ${url.href}, which is plain HTTP.`, {
        hint: `Serve it over HTTPS, ${pin}or trust the network with --allow-http.`,
        exitCode: EXIT.usage,
      });
    }
    const response = await send(url, request, signal);
    const { statusCode: status = 0, statusMessage = '', headers } = response;
    if (![301, 302, 303, 307, 308].includes(status) || !headers.location || request.direct) {
      const body = await readBody(response, request);
      return {
        ok: status >= 200 && status < 300,
        status,
        statusLine: `${status} ${statusMessage}`,
        body,
        plainText,
        outage: status >= 500 || BUSY.includes(status),
        retryAfter: Number(headers['retry-after']) || 0,
        location: headers.location,
      };
    }
    response.destroy();
    url = new URL(headers.location, url);
  }
  throw new Failure(request.stage, `${request.url} redirects more than ${MAX_REDIRECTS} times.`, {
    hint: 'Give the final address instead.',
  });
}

const wasDropped = (error: unknown): boolean => DROPPED.test(errorCode(error) ?? '');

/** Asks again after a dropped connection, or of a busy server. An upload is sent once, since it may have arrived. */
async function withRetries(request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  for (let retry = 1; retry <= RETRIES && !request.upload; retry++) {
    const response = await followRedirects(request, signal).catch((error: unknown) => {
      if (signal.aborted || !wasDropped(error)) throw error;
      return ignore(error);
    });
    if (response && (!BUSY.includes(response.status) || response.retryAfter > MAX_RETRY_AFTER)) return response;
    await sleep(Math.max(retry / 2, response?.retryAfter ?? 0), signal);
  }
  return followRedirects(request, signal);
}

function explain(error: unknown, request: HttpRequest): Failure {
  if (error instanceof Failure) return error;
  const reason = messageOf(error) || errorCode(error);
  const message = `Could not reach ${request.url} for ${request.what}: ${reason}`;
  if (/CERT|SSL|TLS|VERIFY/.test(errorCode(error) ?? '') && !wasDropped(error)) {
    const hint = 'Check the name in the URL. If your own CA signed the server, name it with --ca-file.';
    return new Failure(request.stage, message, { hint, cause: error });
  }
  const proxy = getProxyForUrl(request.url);
  const hint = proxy
    ? `It was asked through the proxy ${proxy}. Check that too, or add the host's name to no-proxy.`
    : 'Check that the server is up, and that this machine can reach it.';
  return new Failure(request.stage, message, { hint, kind: 'outage', cause: error });
}

/** One HTTP exchange within limits. Any status is a response; not getting one is a Failure. */
export async function httpRequest(request: HttpRequest): Promise<HttpResponse> {
  request.signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, milliseconds(request.seconds));
  request.signal?.addEventListener('abort', abort);
  try {
    return await withRetries(request, controller.signal);
  } catch (error) {
    request.signal?.throwIfAborted();
    if (!controller.signal.aborted) throw explain(error, request);
    const message = `${request.url} stalled: timed out after ${request.seconds} s, the limit for ${request.what}.`;
    throw new Failure(request.stage, message, { hint: 'Check the server, and any proxy on the way.', kind: 'outage' });
  } finally {
    clearTimeout(timer);
    request.signal?.removeEventListener('abort', abort);
  }
}
