import type { Environment } from '../system/process/environment.js';
import { proxyVariable } from '../system/web/proxy.js';
import { isWebUrl } from '../system/web/url.js';
import { parseLayer } from './layer.js';
import type { Values } from './schema.js';

const VARIABLES = { httpProxy: 'http_proxy', httpsProxy: 'https_proxy', noProxy: 'no_proxy' } as const;
type ProxyKey = keyof typeof VARIABLES;
const PROXY_KEYS = Object.keys(VARIABLES) as ProxyKey[];

export type ProxySettings = Partial<Pick<Values, ProxyKey>>;

/** Every variable that can name a proxy. */
export const PROXY_VARIABLES = [...Object.values(VARIABLES), 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);

/** The variables that the settings stand for. Some programs read only the one spelling, and some only the other. */
export function proxyVariables(settings: ProxySettings): Record<string, string> {
  const pairs = PROXY_KEYS.flatMap((key) => {
    const value = settings[key]?.toString();
    return value === undefined ? [] : [VARIABLES[key], VARIABLES[key].toUpperCase()].map((name) => [name, value]);
  });
  return Object.fromEntries(pairs);
}

const STARTED_WITH = { ...process.env };

/** Has this process and its children use the proxy of these settings, and forget that of any earlier ones. */
export function useProxy(settings: ProxySettings): void {
  const wanted = { ...STARTED_WITH, ...proxyVariables(settings) };
  for (const name of PROXY_VARIABLES) {
    if (wanted[name] === undefined) delete process.env[name];
    else process.env[name] = wanted[name];
  }
}

/** The proxy that this process was started with, as settings. A timer or cron would not pass it on. */
export function inheritedProxy(env: Environment): ProxySettings {
  const read = (name: string): string => proxyVariable(name, env);
  const entries = PROXY_KEYS.flatMap((key) => {
    // Of all_proxy, only an HTTP proxy: Puppet and apt would take a SOCKS one for that.
    const forAll = key !== 'noProxy' && isWebUrl(read('all_proxy')) && read('all_proxy');
    const raw = read(VARIABLES[key]) || forAll;
    return raw ? [{ key, raw, where: VARIABLES[key] }] : [];
  });
  const { values } = parseLayer('variable', entries, '/');
  return values.httpProxy || values.httpsProxy ? values : {};
}
