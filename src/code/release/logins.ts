// A release's description has `***` for the login in a module's address or proxy, as ruby/logins.rb wrote it.

import { visit } from 'yaml';
import { tryRead } from '../../system/files/files.js';
import { parseYaml } from '../../system/text/yaml.js';
import { plainStringsIn, readPuppetfile } from './puppetfile.js';
import { SITE_CONFIGS } from './r10k.js';
import type { InstalledModule } from './store.js';

const LOGIN = /^(\w+:\/\/)?[^/]*@/;

function stringsInR10kYaml(): string[] {
  const found: string[] = [];
  const text = SITE_CONFIGS.map((file) => tryRead(file)).find((each) => each !== undefined);
  visit(parseYaml(text ?? '').contents, { Scalar: (_, { value }) => void found.push(String(value)) });
  return found;
}

/** The one among `written` that `address` stands for. Undefined if that is in doubt. */
function unmasked(address: string, written: () => string[]): string | undefined {
  if (!address.includes('***@')) return address;
  const [first, ...others] = new Set(written().filter((text) => text.replace(LOGIN, '$1***@') === address));
  return others.length === 0 ? first : undefined;
}

/** The modules of the Puppetfile in `dir`, with their logins. Where one cannot be looked up, only r10k can tell. */
export function withLogins(modules: readonly InstalledModule[], dir: string): InstalledModule[] {
  return modules.map((module) => {
    const { follows } = module;
    if (follows === null || follows === 'latest') return module;
    const url = unmasked(follows.url, () => plainStringsIn(readPuppetfile(dir)));
    const proxy = follows.proxy && unmasked(follows.proxy, stringsInR10kYaml);
    return { ...module, follows: url && (proxy || !follows.proxy) ? { ...follows, url, proxy } : 'latest' };
  });
}
