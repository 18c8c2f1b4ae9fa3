import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod/mini';
import { NO_EYAML } from '../../puppet/compile-failure.js';
import type { LayoutOptions } from '../../puppet/layout.js';
import { type Puppet, settingsOf } from '../../puppet/setup.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { textOf } from '../../system/files/files.js';
import { which } from '../../system/process/environment.js';
import { shellJoin } from '../../system/process/shell.js';
import { rubyLoads, usesSystemRuby } from '../bootstrap/gems.js';
import { EYAML_LIBRARY } from '../bootstrap/tools.js';
import { type CheckResult, type Compile, failed, ok, skipped, warning } from './finding.js';
import { exposure } from './modes.js';

const keyOptions = z.record(z.string(), z.unknown());
const level = z.object({
  lookup_key: z.nullish(z.string()),
  data_hash: z.nullish(z.string()),
  data_dig: z.nullish(z.string()),
  hiera3_backend: z.nullish(z.string()),
  options: z.nullish(keyOptions),
});
const version5 = z.object({ defaults: z.nullish(level), hierarchy: z.array(level) });
const version3 = z.object({ ':backends': z.union([z.string(), z.array(z.string())]), ':eyaml': z.nullish(keyOptions) });

type KeyOptions = z.infer<typeof keyOptions>;

/** The options of each level of a hiera.yaml that eyaml reads. */
export function eyamlLevelsIn(file: string): KeyOptions[] {
  const config: unknown = parse(textOf(file), { merge: true, uniqueKeys: false, logLevel: 'error' });
  const old = version3.safeParse(config).data;
  if (old) {
    const entries = Object.entries(old[':eyaml'] ?? {}).map(([name, value]) => [name.replace(/^:/, ''), value]);
    return [old[':backends']].flat().includes('eyaml') ? [Object.fromEntries(entries)] : [];
  }
  const { defaults, hierarchy = [] } = version5.safeParse(config).data ?? {};
  const backendOf = (each?: z.infer<typeof level> | null): string | null | undefined =>
    each?.lookup_key ?? each?.hiera3_backend ?? each?.data_hash ?? each?.data_dig;
  return hierarchy
    .filter((each) => /^eyaml(_lookup_key)?$/.test(backendOf(each) ?? backendOf(defaults) ?? ''))
    .map((each) => each.options ?? defaults?.options ?? {});
}

/** Whether the key is `needed` is known only from a compile, since each role may have its own. */
function checkKeys(
  options: KeyOptions,
  name: string,
  { paths }: Puppet,
  bases: readonly string[],
  needed: boolean,
): CheckResult[] {
  const pathOf = (option: string): string | undefined => {
    const value = options[option];
    if (typeof value !== 'string') return undefined;
    const expand = (_: string, setting: 'confdir' | 'codedir' | 'vardir'): string => paths[setting];
    const path = value.replace(/%\{(?:::)?settings::(confdir|codedir|vardir)\}/g, expand);
    return bases.map((base) => resolve(base, path)).find((each) => existsSync(each)) ?? path;
  };
  const [key, cert, gpgHome] = ['pkcs7_private_key', 'pkcs7_public_key', 'gpg_gnupghome'].map(pathOf);
  const named = [key, cert, gpgHome].flatMap((path) => path ?? []);
  if (named.length === 0) return [skipped(`No key file for eyaml is named in ${name}.`)];
  const unsure = named.find((path) => path.includes('%{'));
  if (unsure) return [skipped(`Only Puppet can work out the key ${unsure}, in ${name}.`)];

  const absent = named.filter((path) => !existsSync(resolve('/', path)));
  if (absent.length > 0) {
    if (!needed) return [ok(`This machine lacks ${absent.join(' and ')}, and its catalog needs no secret from there`)];
    const hint =
      "Copy the site's eyaml keys there, under an absolute path, with the private key readable by root only.";
    return [failed(`This machine lacks ${absent.join(' and ')}, which ${name} needs for eyaml.`, hint)];
  }
  if (!key) return [ok(`${named.join(', ')}, for ${name}`)];
  const again = "Copy both of the site's eyaml keys again.";
  const secret = orUndefined(() => createPrivateKey(textOf(resolve('/', key))));
  if (!secret) return [failed(`${key} is not a private key that Puppet can read.`, again)];
  if (cert && !orUndefined(() => new X509Certificate(textOf(resolve('/', cert))).checkPrivateKey(secret)))
    return [failed(`${key} and ${cert} are not a pair.`, again)];
  return [exposure(resolve('/', key), 'The eyaml key') ?? ok(`The key ${key}, for ${name}`)];
}

async function checkGem({ install }: Puppet, io: Io): Promise<CheckResult> {
  const loads = await rubyLoads(install, EYAML_LIBRARY, io);
  if (loads === undefined) return skipped(`papply cannot tell which Ruby ${install.executable} uses.`);
  if (loads) return ok("Puppet's Ruby has hiera-eyaml");
  const gem = shellJoin([join(dirname(install.ruby?.program ?? ''), 'gem'), 'install', 'hiera-eyaml']);
  const command = usesSystemRuby(install) && which('apt-get') ? 'apt-get install hiera-eyaml' : gem;
  return failed("Hiera uses eyaml, but Puppet's Ruby has no hiera-eyaml.", 'Install it:', command);
}

/** Only a compile shows whether this machine's keys open the secrets that it uses. */
async function checkDecryption(compile: Compile): Promise<CheckResult> {
  const error = await compile().catch(messageOf);
  if (error === undefined) return ok("Each secret in this machine's catalog can be decrypted");
  if (!NO_EYAML.test(error)) return skipped(`No secret was tried, since the code does not compile: ${error}`);
  return failed(`A secret cannot be decrypted: ${error}`, 'Give this machine the key that it was encrypted for.');
}

/** Looks at the global hiera.yaml, and at the environment's in `checkout`. */
export async function checkEyaml(
  puppet: Puppet,
  checkout: string | undefined,
  { subdir = '', hieraConfig }: LayoutOptions,
  compile: Compile,
  io: Io,
): Promise<CheckResult[]> {
  const inCheckout = (...paths: string[]): string[] =>
    checkout
      ? paths
          .map((path) => join(checkout, path))
          .filter((path) => existsSync(path))
          .slice(0, 1)
      : [];
  const global = hieraConfig
    ? inCheckout(hieraConfig, join(subdir, hieraConfig))
    : [(await settingsOf(puppet, ['hiera_config'], io.signal)).hiera_config];

  const results: CheckResult[] = checkout ? [] : [skipped("The repository's hiera.yaml needs the branch.")];
  const levels = [...new Set([...global, ...inCheckout(join(subdir, 'hiera.yaml'))])].flatMap((file) => {
    const name = checkout && file.startsWith(`${checkout}/`) ? `the repository's ${relative(checkout, file)}` : file;
    try {
      return eyamlLevelsIn(file).map((keys) => ({ name, keys }));
    } catch (error) {
      results.push(warning(`Cannot read ${name}: ${messageOf(error).replace(/:?\n.*/s, '.')}`, 'Fix its YAML.'));
      return [];
    }
  });
  if (levels.length === 0) return results.length > 0 ? results : [ok('Hiera does not use it')];

  const gem = await checkGem(puppet, io);
  const tried = checkout && gem.result !== 'failed' ? [await checkDecryption(compile)] : [];
  const bases = [...inCheckout(''), ...inCheckout(subdir)];
  const keys = levels.flatMap(({ name, keys }) => checkKeys(keys, name, puppet, bases, tried[0]?.result !== 'ok'));
  return [...new Map([gem, ...keys, ...tried, ...results].map((each) => [each.message, each])).values()];
}
