import { createPrivateKey, X509Certificate } from 'node:crypto';
import { loadCredential, readLocal } from '../../code/credentials/load.js';
import { withCredentials } from '../../code/git/access.js';
import { readMachineGit } from '../../code/git/machine-config.js';
import type { Settings } from '../../settings/resolve.js';
import type { Key } from '../../settings/schema.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { assertOnlyOurs } from '../../system/files/ownership.js';
import { decodeText } from '../../system/text/decode.js';
import { dashed } from '../../system/text/text.js';
import { secondsSince } from '../../system/time/duration.js';
import { isWebUrl } from '../../system/web/url.js';
import { type CheckResult, failed, ok, orOk, runCheck, warning } from './finding.js';

const EXPIRY_WARNING = 30 * 86_400;

/** Has a run's own code take one credential with none of the others, so that one failure does not hide the next. */
async function usable(key: Key, location: string, options: Settings, io: Io): Promise<CheckResult[]> {
  const { paths, allowHttp, fetchTimeout, caFile, clientCert, clientKey } = options;
  const repo = key === 'tokenFile' ? (options.repo ?? '') : '';
  if (key === 'tokenFile' && !isWebUrl(repo) && !isWebUrl((await readMachineGit(repo, io)).address))
    return [warning(`token-file ${location} is only for an HTTPS repository.`, 'Remove the setting.')];

  const ignored: CheckResult[] = [];
  const emit: Io['emit'] = (_kind, _text, facts) => {
    if (facts?.about === 'ignored-directives') ignored.push(warning(facts.message, facts.hint));
  };
  const tls = key === 'tokenFile' ? {} : { caFile, clientCert, clientKey };
  const only = { [key]: key === 'tokenFile' ? location : [location] };
  const alone = { keys: paths.keys, allowHttp, fetchTimeout, ...tls, repo, hostKeyFile: '/dev/null', ...only };
  await withCredentials(alone, { ...io, emit }, (connect) => connect());
  return orOk(ignored, `${dashed(key)} ${location}`);
}

async function certificate(key: Key, path: string, options: Settings, io: Io): Promise<CheckResult> {
  const name = `${dashed(key)} ${path}`;
  const { text } = await loadCredential(path, `the ${dashed(key)}`, options, io.signal);
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  const certificates = blocks.flatMap((block) => orUndefined(() => new X509Certificate(block)) ?? []);
  const [first] = certificates;
  if (!first) return failed(`${name} holds no certificate.`, 'Give a file in PEM format.');

  if (key === 'clientCert') {
    const keyFile = options.clientKey ?? path;
    const { text: keyText } = await loadCredential(keyFile, 'the client-key', options, io.signal);
    if (!orUndefined(() => first.checkPrivateKey(createPrivateKey(keyText))))
      return failed(`${keyFile} does not hold the key of ${name}.`, 'Set client-key to its key, with no passphrase.');
  }
  // A bundle of CAs is of use as long as one of them is.
  const ends = (key === 'caFile' ? certificates : [first]).map(({ validTo }) => new Date(validTo).toISOString());
  const end = ends.sort().at(-1) ?? '';
  if (secondsSince(end) > 0) return failed(`${name} expired on ${end.slice(0, 10)}.`, 'Renew it, or set the clock.');
  if (-secondsSince(end) < EXPIRY_WARNING) return warning(`${name} expires on ${end.slice(0, 10)}.`, 'Renew it.');
  return ok(`${name}, valid until ${end.slice(0, 10)}`);
}

/** Whether the keys in it are the right ones shows when the branch is verified. */
async function signers(key: Key, path: string): Promise<CheckResult> {
  // A GPG keyring is no text.
  const text = decodeText(readLocal(path, 'the list of signing keys'));
  assertOnlyOurs(path, 'The list of signing keys');
  if (text.trim() === '') return failed(`${dashed(key)} ${path} is empty.`, 'Add the keys that may sign commits.');
  return ok(`${dashed(key)} ${path}`);
}

/** How each setting that names a file is checked. */
const JUDGES = [
  ['sshConfig', usable],
  ['sshKey', usable],
  ['knownHosts', usable],
  ['tokenFile', usable],
  ['caFile', certificate],
  ['clientCert', certificate],
  ['allowedSigners', signers],
  ['gpgKeyring', signers],
] as const;

export async function checkCredentials(options: Settings, io: Io): Promise<CheckResult[]> {
  const checks = JUDGES.flatMap(([key, judge]) =>
    [options[key] ?? []].flat().map((place) => runCheck(() => judge(key, place, options, io))),
  );
  const results = await Promise.all(checks);
  return orOk(results.flat(), "None is set, so this machine's own SSH and git setup is used");
}
