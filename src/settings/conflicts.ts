import { type Failure, usage } from '../system/failure.js';
import { isPlainText, splitDigest } from '../system/web/url.js';
import type { Key, Values } from './schema.js';

export interface Conflict {
  key: Key;
  failure: Failure;
}

/** The rules that span several settings. `where` says where a setting came from. */
export function conflicts(values: Values, where: (key: Key) => string): Conflict[] {
  const found: Conflict[] = [];
  const refuse = (key: Key, problem: string, hint: string): void => {
    found.push({ key, failure: usage(`${where(key)}: ${problem}`, hint) });
  };

  if (!values.allowHttp) {
    const problem = (url: string): string =>
      `${url} is unencrypted, so anyone on the network could take over this machine.`;
    for (const key of ['sshConfig', 'sshKey', 'knownHosts'] as const) {
      const { url } = values[key]?.map(splitDigest).find((each) => isPlainText(each.url) && !each.digest) ?? {};
      if (!url) continue;
      refuse(key, problem(url), `Pin its content with ${url}#sha256=HEX, or trust the network with --allow-http.`);
    }
    for (const key of ['repo', 'enc'] as const) {
      const url = values[key] ?? '';
      if (isPlainText(url))
        refuse(key, problem(url), 'Use an encrypted address, or trust the network with --allow-http.');
    }
  }
  if (values.puppetdb && isPlainText(values.puppetdb)) {
    refuse('puppetdb', 'Puppet talks to PuppetDB only over HTTPS.', 'Use its https:// address, usually on port 8081.');
  }
  if (values.puppetdb && values.storeconfigs === false) {
    refuse('storeconfigs', 'false turns PuppetDB off, but puppetdb is set.', 'Remove one of the two.');
  }
  if (values.clientKey && !values.clientCert) {
    refuse('clientKey', 'a client key is of no use without its certificate.', 'Set client-cert too.');
  }
  return found;
}
