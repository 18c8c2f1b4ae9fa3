import { readFileSync } from 'node:fs';
import { ownIdentity } from '../../node-list/key-file.js';
import type { Membership } from '../../node-list/membership.js';
import { whyNotAccepted } from '../../node-list/refusal.js';
import { DATA_FILE, VALUE_START } from '../../node-list/value.js';
import { certnameOf, type Puppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { everythingIn } from '../../system/files/files.js';
import { someOf } from '../../system/text/text.js';
import { anyFailed, type CheckResult, type Compile, failed, failedBy, ok, skipped } from './finding.js';

function hasSecrets(dir: string): boolean {
  for (const [path, stats, file] of everythingIn(dir))
    if (stats.isFile() && DATA_FILE.test(path) && readFileSync(file).includes(VALUE_START)) return true;
  return false;
}

async function checkAccepted(own: Membership, puppet: Puppet, settings: Settings, io: Io): Promise<CheckResult> {
  const { keyFile, checkIn } = settings;
  const identity = ownIdentity(keyFile);
  if (!identity)
    return failed(`This machine has no key at ${keyFile}.`, 'Make one, and have it accepted:', 'papply nodes key');
  const certname = settings.certname ?? (await certnameOf(puppet, io.signal));
  const outsider = await whyNotAccepted(certname, own, { identity, keyFile, checkIn });
  if (outsider) return failed(outsider.why, outsider.hint);
  const groups = someOf(own.copies.map(([group]) => group));
  return ok(`${certname} is accepted, and has ${groups ? `the keys of: ${groups}` : 'no group'}`);
}

/** Only a compile shows which secrets this machine uses. */
async function checkSecrets(compile: Compile): Promise<CheckResult> {
  const error = await compile();
  if (error === undefined) return ok("Each secret in this machine's catalog can be decrypted");
  return skipped(`Not every secret was tried, since the code does not compile: ${error}`);
}

interface Inputs {
  /** Unset if the machine has no list, or if the remote failed. */
  membership?: Membership | Failure;
  puppet: Puppet;
  codeDir?: string;
  compile: Compile;
}

/** Says nothing at a site that has neither a list nor its secrets. */
export async function checkNodeList(
  { membership, puppet, codeDir, compile }: Inputs,
  settings: Settings,
  io: Io,
): Promise<CheckResult[]> {
  if (membership instanceof Failure) return [failedBy(membership)];
  if (settings.nodes && !membership) return [skipped('It needs the remote.')];
  const accepted = membership ? [await checkAccepted(membership, puppet, settings, io)] : [];
  if (anyFailed(accepted) || !codeDir || !hasSecrets(codeDir)) return accepted;
  return [...accepted, await checkSecrets(compile).catch(failedBy)];
}
