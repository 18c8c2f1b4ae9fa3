import { loadToken } from '../code/credentials/token.js';
import { Failure } from '../system/failure.js';
import { clip } from '../system/text/text.js';
import type { HttpRequest, HttpResponse } from '../system/web/http.js';
import { httpRequest } from '../system/web/http.js';
import { isPlainText } from '../system/web/url.js';
import type { StoreAccess } from './store.js';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const IN_THE_WAY = 'A login page or a proxy may be in the way. "papply snippet nginx" prints a set-up.';

/** The address of a file in the store, or with no name, of the store itself. */
export function urlIn(store: string, name = ''): string {
  const url = new URL(store);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${encodeURIComponent(name)}`;
  return url.href;
}

/** The headers that log in. A login in the URL needs none. */
export async function loginFor(
  store: string,
  access: StoreAccess,
  signal: AbortSignal,
): Promise<Record<string, string>> {
  const { hostname, username } = new URL(store);
  const file = access.checkInTokenFile;
  if ((file || username) && isPlainText(store) && !access.allowHttp && !LOOPBACK.test(hostname))
    throw new Failure('credentials', `${store} is plain text, so anyone on the network could read the password.`, {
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

export function requestTo(url: string, access: StoreAccess): Pick<HttpRequest, 'url' | 'stage' | 'tls' | 'allowHttp'> {
  return { url, stage: 'fetch', tls: access, allowHttp: isPlainText(url) };
}

function hintFor({ status, location }: HttpResponse, whoMay: string): string {
  if (location) return `It redirects to ${clip(location, 200)}. Give the final address instead.`;
  if (status === 401 || status === 403)
    return `Check the login: --check-in-token-file must name a file that holds it. ${whoMay}`;
  if (status === 404 || status === 409) return 'Check the path, and that the folder exists on the server.';
  if (status >= 500 && status !== 501) return "Look at the server's log. It may not be allowed into the folder.";
  return 'Check that it serves WebDAV there. "papply snippet nginx" prints a set-up.';
}

/** What a store's answer of no means. */
export function refusalOf(url: string, response: HttpResponse, whoMay: string): Failure {
  return new Failure('fetch', `${url} answered ${clip(response.statusLine, 100)}.`, {
    hint: hintFor(response, whoMay),
  });
}

export async function putOnServer(
  store: string,
  file: { certname: string; name: string; text: string },
  access: StoreAccess,
  seconds: number,
): Promise<void> {
  const url = urlIn(store, file.name);
  const login = await loginFor(store, access, new AbortController().signal);
  const response = await httpRequest({
    ...requestTo(url, access),
    what: 'a check-in',
    seconds,
    megabytes: 1,
    direct: { method: 'PUT', headers: { ...login, 'content-type': 'application/json' }, body: file.text },
  });
  if (!response.ok) throw refusalOf(url, response, `With papply's set-up for nginx, the user is ${file.certname}.`);
  // A server that has stored the file says 201 or 204, or 200 with no page.
  if (response.status === 200 && /<(!doctype html|html)/i.test(response.body.toString()))
    throw new Failure('fetch', `${url} answered with a web page, and not as a WebDAV folder would.`, {
      hint: IN_THE_WAY,
    });
}
