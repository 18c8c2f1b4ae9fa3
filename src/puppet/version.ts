import { Failure } from '../system/failure.js';
import { exec } from '../system/process/process.js';
import { type Install, puppetEnvironment } from './install.js';

export const OLDEST_PUPPET = 7;

/** What `puppet --version` says, such as 8.10.0. It costs a Ruby start. */
export async function versionOf(install: Install, signal?: AbortSignal): Promise<string | undefined> {
  const env = puppetEnvironment(install);
  const { stdout } = await exec(install.executable, ['--version'], { env, signal, timeout: 120 });
  return /^\d+\.\d+\.\d+\S*/m.exec(stdout)?.[0];
}

export function refuseIfTooOld({ executable }: Install, version: string | undefined): void {
  if (!version || Number.parseInt(version, 10) >= OLDEST_PUPPET) return;
  throw new Failure('apply', `Puppet ${version} at ${executable} is too old: papply needs ${OLDEST_PUPPET} or newer.`, {
    hint: 'Install openvox-agent (https://voxpupuli.org/openvox/install/), or name a newer Puppet with --puppet.',
    noFallback: true,
  });
}
