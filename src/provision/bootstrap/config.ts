import { isDeepStrictEqual } from 'node:util';
import type { Changes } from '../../settings/edit-file.js';
import { updateConfigFile } from '../../settings/edit-file.js';
import { lastingChanges } from '../../settings/persist.js';
import { inheritedProxy } from '../../settings/proxy.js';
import type { Resolved } from '../../settings/resolve.js';
import type { Key } from '../../settings/schema.js';
import { keysIn } from '../../settings/schema.js';
import type { Io } from '../../system/events.js';
import { asFailure } from '../../system/failure.js';
import type { BootstrapOptions } from './bootstrap.js';
import { proveAccess } from './first-runs.js';

/** The settings that decide whether a machine can get its code. */
const ACCESS_KEYS: readonly Key[] = keysIn('what to apply', 'repository', 'credentials');

/** What bootstrap would change in the config file: the lasting settings, and a proxy that only its environment has. */
export function configChanges(given: Resolved): Changes {
  const inherited = Object.entries(inheritedProxy(process.env)).filter(
    ([key]) => given.settings[key as Key] === undefined,
  );
  const wanted: Changes = { ...Object.fromEntries(inherited), ...lastingChanges(given) };
  const changed = Object.entries(wanted).filter(
    ([key, value]) => !isDeepStrictEqual(value, given.layers.file.values[key as Key]),
  );
  return Object.fromEntries(changed);
}

/** A machine whose config names a repository may be working, so new means of access are tried before they replace it. */
async function proveChanges(changes: Changes, { given, runs, maxWait }: BootstrapOptions, io: Io): Promise<void> {
  const old = given.layers.file.values;
  if (!old.repo || !ACCESS_KEYS.some((key) => key in changes)) return;
  // As a scheduled run will have them, once any pin has ended.
  const request = { ...runs.request, ref: old.ref, refAsked: false, ignorePin: true };
  await proveAccess({ ...runs, request, source: { ...runs.source, offline: false } }, maxWait, io).catch(
    (error: unknown) => {
      const failure = asFailure(error, 'fetch');
      const kept = `${given.settings.configFile} and the schedule are as they were.`;
      throw failure.with({ hint: `${failure.hint ?? ''} ${kept}`.trim() });
    },
  );
}

export async function saveConfig(options: BootstrapOptions, io: Io): Promise<{ file: string; changed: boolean }> {
  const { given } = options;
  const file = given.settings.configFile;
  const changes = configChanges(given);
  await proveChanges(changes, options, io);
  const changed = updateConfigFile(file, changes);
  io.emit('done', changed ? `Wrote ${file}` : `${file} is up to date`);
  const proxy = changes.httpsProxy ?? changes.httpProxy;
  if (proxy) io.emit('notice', `Scheduled runs will use the proxy ${proxy} too.`);
  return { file, changed };
}
