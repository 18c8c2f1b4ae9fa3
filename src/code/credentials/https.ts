import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { orUndefined } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import type { Environment } from '../../system/process/environment.js';
import { shellQuote } from '../../system/process/shell.js';
import { systemCas } from '../../system/web/cas.js';
import { isWebUrl } from '../../system/web/url.js';
import { type DownloadOptions, loadToken } from './load.js';
import type { MachineGit } from './ssh.js';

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
  // As in git, a "%" that begins no escape stands for itself.
  const [user, password] = [percentDecoded(url.username), percentDecoded(url.password)];
  if (/[\n\0]/.test(user + password)) {
    throw new Failure('credentials', `The login in the address of ${url.host} holds a line break or a NUL.`, {
      hint: 'Write each "%" in it as %25, or put USER:TOKEN in a file and give --token-file.',
    });
  }
  if (!options.tokenFile) return [user, password];
  const token = await loadToken(options.tokenFile, options, signal);
  // GitLab wants this user name with a token, and GitHub and Gitea take any.
  return [token.user ?? (user || 'oauth2'), token.secret];
}

function existing(path: string): string {
  if (existsSync(path)) return path;
  throw new Failure('credentials', `There is no file ${path}.`, { hint: 'Check the path.' });
}

/** git takes one file of CAs, so the site's are joined to those that it trusts already. */
function joinCas(caFile: string, caBundle: string | undefined, dir: string): string {
  const trusted = (caBundle && orUndefined(() => readFileSync(caBundle, 'utf8'))) || systemCas();
  const file = join(dir, 'ca.pem');
  // A byte order mark is only overlooked at the start of a file.
  writeFileSync(file, `${trusted}\n${readFileSync(caFile, 'utf8').trim()}\n`, { mode: 0o600 });
  return file;
}

/** A token waits in a file in `dir`, for the repository's own scheme, host and port. */
async function loginConfig(url: URL, options: HttpsOptions, dir: string, signal: AbortSignal): Promise<GitConfig> {
  const [user, secret] = await login(url, options, signal);
  if (!user && !secret) return [];
  const file = join(dir, 'login');
  writeFileSync(file, `username=${user}\npassword=${secret}\n`, { mode: 0o600 });
  // The empty helper switches off the machine's own, which might store the token.
  const noOthers: GitConfig = secret ? [['credential.helper', '']] : [];
  return [...noOthers, [`credential.${url.origin}.helper`, `!f() { test "$1" != get || cat ${shellQuote(file)}; }; f`]];
}

/** The git settings and variables for HTTPS. */
export async function prepareHttps(
  options: HttpsOptions,
  machine: MachineGit,
  dir: string,
  signal: AbortSignal,
): Promise<{ config: GitConfig; env: Environment }> {
  const { caFile, clientCert, clientKey } = options;
  const address = [options.repo, machine.address].find(isWebUrl);
  const cas = caFile && (address || existsSync(caFile)) ? joinCas(existing(caFile), machine.caBundle, dir) : undefined;
  const config: GitConfig = cas ? [['http.sslCAInfo', cas]] : [];
  // These variables would overrule the settings.
  const env: Environment = {
    ...(cas && process.env.GIT_SSL_CAINFO && { GIT_SSL_CAINFO: cas }),
    ...(clientCert && { GIT_SSL_CERT: undefined, GIT_SSL_KEY: undefined }),
  };
  if (!address) return { config, env };

  const url = new URL(address);
  for (const [name, path] of Object.entries({ sslCAInfo: cas, sslCert: clientCert, sslKey: clientKey })) {
    if (path) config.push([`http.${url.origin}.${name}`, existing(path)]);
  }
  return { config: [...config, ...(await loginConfig(url, options, dir, signal))], env };
}
