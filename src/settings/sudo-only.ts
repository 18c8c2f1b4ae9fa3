import type { Emit } from '../system/events.js';
import type { Failure } from '../system/failure.js';
import { refusalWithoutSudo } from '../system/files/ownership.js';
import type { Values } from './schema.js';

export type GuardedFiles = Partial<Pick<Values, 'allowedSigners' | 'gpgKeyring' | 'enc' | 'dir' | 'stateDir'>> & {
  configFile: string;
  sshConfig?: readonly string[];
  knownHosts?: readonly string[];
};

/** The files that pass under sudo because the admin owns them, and that a scheduled run will refuse. */
export function sudoOnlyFiles(settings: GuardedFiles): Failure[] {
  const files = [
    [settings.configFile, 'The config file'],
    [settings.sshConfig, 'The SSH file'],
    [settings.knownHosts, 'The SSH file'],
    [settings.allowedSigners, 'The list of signing keys'],
    [settings.gpgKeyring, 'The list of signing keys'],
    [settings.enc, 'The classifier'],
    [settings.dir, 'The folder'],
    [settings.stateDir, 'The state directory'],
  ] as const;
  const refusals = files.flatMap(([paths = [], what]) =>
    [paths].flat().flatMap((path) => (path.startsWith('/') && refusalWithoutSudo(path, what)) || []),
  );
  const why = 'That works under sudo, but a scheduled run refuses it.';
  return refusals.map((refusal) => refusal.with({ message: `${refusal.message} ${why}` }));
}

export function warnOfSudoOnlyFiles(settings: GuardedFiles, emit: Emit): void {
  for (const { message, hint } of sudoOnlyFiles(settings)) emit('warning', `${message} ${hint}`);
}
