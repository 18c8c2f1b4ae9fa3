import type { RequestOptions } from 'node:https';
import { unescape as percentDecoded } from 'node:querystring';
import * as z from 'zod/mini';
import { loadToken } from '../code/credentials/load.js';
import { orUndefined } from '../system/best-effort.js';
import { Failure } from '../system/failure.js';
import { MEGABYTE } from '../system/files/files.js';
import { clip } from '../system/text/text.js';
import { keptConnections } from '../system/web/agent.js';
import { type HttpRequest, type HttpResponse, httpRequest, TooLarge } from '../system/web/http.js';
import { isLoopback, isPlainText } from '../system/web/url.js';
import { parseFileName } from './names.js';
import { STORE_SECONDS, type Store, type StoreAccess } from './store.js';

/** Asking for every property would make the list several times as long. */
const PROPFIND = '<?xml version="1.0"?><propfind xmlns="DAV:"><prop><getlastmodified/></prop></propfind>';
/** Nagios gives a check a minute. */
const LIST_LIMITS = { seconds: 30, megabytes: 60 };

const NOT_WEBDAV = 'A login page or a proxy may be in the way. "papply snippet nginx" prints a set-up.';
const INDEX_PAGE =
  'Its index.html hides the folder from WebDAV. Move that file, or give Apache "DirectoryIndex disabled" for the folder.';
const READER_LOGIN = "With papply's set-up for nginx, a machine's own login cannot read.";

const dated = z.object({ prop: z.object({ getlastmodified: z.string() }) });
const entry = z.object({ href: z.string(), propstat: z.catch(z.optional(dated), undefined) });
const listing = z.object({ multistatus: z.object({ response: z.array(entry) }) });

/** Makes one request to the store, with its login. */
type Send = (
  url: string,
  direct: NonNullable<HttpRequest['direct']>,
  limits: Pick<HttpRequest, 'what' | 'seconds' | 'megabytes'>,
) => Promise<HttpResponse>;

/** The headers that log in. A login in the URL needs none. */
export async function loginFor(
  store: string,
  access: StoreAccess,
  signal: AbortSignal,
): Promise<Record<string, string>> {
  const { hostname, username } = new URL(store);
  const file = access.checkInTokenFile;
  if ((file || username) && isPlainText(store) && !access.allowHttp && !isLoopback(hostname))
    throw new Failure('credentials', `${store} is unencrypted, so anyone on the network could read the password.`, {
      hint: 'Serve it over HTTPS, or trust the network with --allow-http.',
    });
  if (!file) return {};
  const { user, secret } = await loadToken(file, access, signal);
  if (!user && /[^!-~]|["']/.test(secret))
    throw new Failure('credentials', `The token in ${file} has a space, a quote or a character that is not ASCII.`, {
      hint: 'Write the token alone, with no "Bearer" before it, or write USER:PASSWORD.',
    });
  return { authorization: user ? `Basic ${Buffer.from(`${user}:${secret}`).toString('base64')}` : `Bearer ${secret}` };
}

function hintFor({ status, location, logins }: HttpResponse, aboutLogin: string): string {
  if (location) return `It redirects to ${clip(location, 200)}. Give the final address instead.`;
  if (status === 401 && logins.length > 0 && !logins.some((scheme) => /^(basic|bearer)$/i.test(scheme)))
    return `It takes only a ${clip(logins.join(' or '), 60)} login, and papply sends a Basic or Bearer one. Allow Basic over HTTPS: in Apache, that is "AuthType Basic".`;
  if (status === 401 || status === 403)
    return `Check the login: --check-in-token-file must name a file that holds it. ${aboutLogin}`;
  if (status === 404 || status === 409) return 'Check the path, and that the folder exists on the server.';
  if (status >= 500 && status !== 501) return "Look at the server's log. It may not be allowed into the folder.";
  return 'Check that it serves WebDAV there. "papply snippet nginx" prints a set-up.';
}

function refusal(url: string, response: HttpResponse, aboutLogin: string): Failure {
  const hint = hintFor(response, aboutLogin);
  return new Failure('fetch', `${url} answered ${clip(response.statusLine, 100)}.`, { hint });
}

/** The name of each file, and the date that the server gives it. */
async function list(url: string, send: Send): Promise<Map<string, string | undefined>> {
  const headers = { depth: '1', 'content-type': 'application/xml' };
  const limits = { what: 'the list of check-ins', ...LIST_LIMITS };
  const response = await send(url, { method: 'PROPFIND', headers, body: PROPFIND }, limits);
  if (response.status === 405) {
    // Apache turns a request for a folder into one for its index page, and then refuses the method.
    const index = await send(new URL('index.html', url).href, { method: 'PROPFIND', headers, body: PROPFIND }, limits);
    if (index.status === 207) throw refusal(url, response, READER_LOGIN).with({ hint: INDEX_PAGE });
  }
  if (!response.ok) throw refusal(url, response, READER_LOGIN);
  // Only readers need it, so a run does not load it.
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({ removeNSPrefix: true, parseTagValue: false, isArray: (name) => name === 'response' });
  const { data } = listing.safeParse(orUndefined((): unknown => parser.parse(response.body)));
  const nameIn = (href: string): string => percentDecoded(href.slice(href.lastIndexOf('/') + 1));
  if (data)
    return new Map(
      data.multistatus.response.map(({ href, propstat }) => [nameIn(href), propstat?.prop.getlastmodified]),
    );
  throw new Failure('fetch', `${url} did not answer with the list of a WebDAV folder.`, { hint: NOT_WEBDAV });
}

async function get(url: string, maxBytes: number, send: Send): Promise<Buffer | undefined> {
  const headers = { 'cache-control': 'no-cache' };
  const limits = { what: 'a check-in', seconds: STORE_SECONDS, megabytes: maxBytes / MEGABYTE };
  const response = await send(url, { method: 'GET', headers }, limits).catch((error: unknown) => {
    if (!(error instanceof TooLarge)) throw error;
  });
  // A busy server says nothing of the machine, and --tolerate would excuse one whose file tells of a failure.
  if (response?.outage && response.status !== 500) throw refusal(url, response, READER_LOGIN).with({ kind: 'outage' });
  if (response && !response.ok) throw new Error(`the server answered ${response.statusLine}`);
  return response?.body;
}

async function put(url: string, name: string, body: string, seconds: number, send: Send): Promise<void> {
  const headers = { 'content-type': 'application/json' };
  const response = await send(url, { method: 'PUT', headers, body }, { what: 'a check-in', seconds, megabytes: 1 });
  const writerLogin = `With papply's set-up for nginx, the user is ${parseFileName(name)?.certname ?? 'the certname'}, or with a node list the fleet's one login.`;
  if (!response.ok) throw refusal(url, response, writerLogin);
  // A server that has stored the file says 201 or 204, or 200 with no page.
  if (response.status === 200 && /<(!doctype html|html)/i.test(response.body.toString()))
    throw new Failure('fetch', `${url} answered with a web page, and not as a WebDAV folder would.`, {
      hint: NOT_WEBDAV,
    });
}

export async function webdavStore(address: string, access: StoreAccess, signal: AbortSignal): Promise<Store> {
  const login = await loginFor(address, access, signal);
  const urlOf = (name: string): string => {
    const url = new URL(address);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${encodeURIComponent(name)}`;
    return url.href;
  };
  let connections: RequestOptions | undefined;
  let listed = new Map<string, string | undefined>();
  const send: Send = (url, request, limits) => {
    const direct = { ...request, headers: { ...login, ...request.headers } };
    const allowHttp = isPlainText(url);
    return httpRequest({ url, stage: 'fetch', tls: access, allowHttp, signal, connections, direct, ...limits });
  };
  return {
    list: async () => {
      // Whoever lists goes on to get many files. A writer's connections end with its deadline.
      connections ??= keptConnections(address, access);
      listed = await list(urlOf(''), send);
      return [...listed.keys()];
    },
    writtenAt: (name) => Date.parse(listed.get(name) ?? '') || 0,
    get: (name, maxBytes) => get(urlOf(name), maxBytes, send),
    put: (name, text, seconds) => put(urlOf(name), name, text, seconds, send),
  };
}
