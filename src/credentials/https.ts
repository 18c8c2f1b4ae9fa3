import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/failure.js';
import { shellQuote } from '../system/shell.js';
import { isWebUrl } from '../system/url.js';
import { type DownloadOptions, loadCredential } from './source.js';

export interface HttpsOptions extends DownloadOptions {
  repo: string;
  tokenFile?: string;
}

export type GitConfig = [name: string, value: string][];

/** The address without its user and password, which is the only form that git and the disk ever see. */
export function publicAddress(repo: string): string {
  return isWebUrl(repo) ? repo.replace(/^(\w+:\/\/)[^/]*@/, '$1') : repo;
}

async function login(url: URL, options: HttpsOptions, signal: AbortSignal): Promise<[user: string, secret: string]> {
  const user = decodeURIComponent(url.username);
  if (!options.tokenFile) return [user, decodeURIComponent(url.password)];
  const line = (await loadCredential(options.tokenFile, 'the token file', options, signal)).text.trim();
  if (line === '' || line.includes('\n')) {
    throw new Failure('credentials', `${options.tokenFile} ${line ? 'has more than one line' : 'is empty'}.`, {
      hint: 'A token file holds one line: TOKEN, or USER:TOKEN.',
    });
  }
  const colon = line.indexOf(':');
  // GitLab wants this user name with a token, and GitHub and Gitea take any.
  return colon > 0 ? [line.slice(0, colon), line.slice(colon + 1)] : [user || 'oauth2', line];
}

function tlsConfig({ caFile, clientCert, clientKey }: HttpsOptions, origin: string): GitConfig {
  const files = { sslCAInfo: caFile, sslCert: clientCert, sslKey: clientKey };
  return Object.entries(files).flatMap(([name, path]): GitConfig => {
    if (path && !existsSync(path))
      throw new Failure('credentials', `There is no file ${path}.`, { hint: 'Check the path.' });
    return path ? [[`http.${origin}.${name}`, path]] : [];
  });
}

/** The git settings for HTTPS. A token waits in a file in `dir`, for the repository's own scheme, host and port. */
export async function prepareHttps(options: HttpsOptions, dir: string, signal: AbortSignal): Promise<GitConfig> {
  const anywhere: GitConfig = options.caFile ? [['http.sslCAInfo', options.caFile]] : [];
  if (!isWebUrl(options.repo)) return anywhere;
  const url = new URL(options.repo);
  const config = [...anywhere, ...tlsConfig(options, url.origin)];
  const [user, secret] = await login(url, options, signal);
  if (!user && !secret) return config;

  const file = join(dir, 'login');
  writeFileSync(file, `username=${user}\npassword=${secret}\n`, { mode: 0o600 });
  // The empty helper switches off the machine's own, which might store the token.
  if (secret) config.push(['credential.helper', '']);
  config.push([`credential.${url.origin}.helper`, `!f() { test "$1" != get || cat ${shellQuote(file)}; }; f`]);
  return config;
}
