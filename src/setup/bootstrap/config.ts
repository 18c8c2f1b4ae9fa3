import { isDeepStrictEqual } from 'node:util';
import { type Changes, updateConfigFile } from '../../settings/edit-file.js';
import { parseConfig, readConfigText } from '../../settings/file.js';
import { lastingChanges, lastingChoice } from '../../settings/persist.js';
import { PROXY_VARIABLES, proxyVariables } from '../../settings/proxy.js';
import { type Key, keysIn, nameOf, type Values } from '../../settings/schema.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { asFailure } from '../../system/failure.js';
import { shellQuote } from '../../system/process/shell.js';
import { redact } from '../../system/text/text.js';
import { checkAccess } from './first-runs.js';
import type { BootstrapOptions } from './options.js';
import { SHELL_ONLY, shellOnlyAccess, shellOnlyProxy } from './shell-only.js';

/** The settings that decide whether a machine can get its code. */
const ACCESS_KEYS: readonly Key[] = keysIn('what to apply', 'repository', 'credentials');

/** Fetches as a scheduled run will, once any pin has ended: without the variables in `unset`. */
async function fetchUnattended(
  { given, runs }: BootstrapOptions,
  unset: readonly string[],
  maxWait: number,
  io: Io,
): Promise<void> {
  // A classifier that names an environment today would hide a typo in the branch.
  const request = {
    ...runs.request,
    asked: given.settings.asked && lastingChoice(given),
    ref: given.layers.file.values.ref,
    refAsked: false,
    ignorePin: true,
  };
  const before = { ...process.env };
  for (const name of unset) delete process.env[name];
  Object.assign(process.env, proxyVariables(given.settings));
  try {
    await checkAccess({ ...runs, request, source: { ...runs.source, offline: false } }, maxWait, io);
  } finally {
    Object.assign(process.env, before);
  }
}

/** A proxy that only bootstrap's environment has. A configured machine gets it only if it cannot fetch without. */
async function neededProxy(options: BootstrapOptions, io: Io): Promise<Changes> {
  const { settings, layers } = options.given;
  const unsaved = shellOnlyProxy(settings);
  if (Object.keys(unsaved).length === 0 || !layers.file.values.repo) return unsaved;
  try {
    await fetchUnattended(options, [...SHELL_ONLY, ...PROXY_VARIABLES], 0, io);
    return {};
  } catch (error) {
    io.signal.throwIfAborted();
    ignore(error);
    return unsaved;
  }
}

/** A machine whose config names a repository may be working, so new means of access are tried before they replace it. */
async function checkChanges(changes: Changes, options: BootstrapOptions, io: Io): Promise<void> {
  const { settings, layers } = options.given;
  const names = shellOnlyAccess(settings).join(', ');
  const lacking =
    names && `Scheduled runs will not have this shell's ${names}. Give them --ssh-key, --token-file or --ca-file.`;
  // A folder that scheduled runs would refuse is not written down, even on a new machine.
  const mayBeWorking = layers.file.values.repo || layers.file.values.dir || changes.dir;
  if (!mayBeWorking || !ACCESS_KEYS.some((key) => key in changes)) {
    if (lacking) io.emit('warning', lacking);
    return;
  }
  await fetchUnattended(options, SHELL_ONLY, options.maxWait, io).catch((error: unknown) => {
    const failure = asFailure(error, 'fetch');
    const kept = `${settings.configFile} and the schedule are unchanged.`;
    throw failure.with({ hint: [failure.hint, lacking, kept].filter(Boolean).join('\n') });
  });
}

/** Tells of each saved setting that has made way for another. */
function warnOfRemoved(changes: Changes, { given }: BootstrapOptions, emit: Emit): void {
  const { configFile, dir } = given.settings;
  for (const key of ['branch', 'environment', 'ref', 'repo', 'dir'] as const) {
    const old = given.layers.file.values[key];
    if (old === undefined || !(key in changes) || changes[key] !== undefined) continue;
    const isOfChoice = key === 'environment' || (key === 'branch' && !dir);
    const why = isOfChoice
      ? `a new ${key === 'branch' ? 'environment' : 'branch'} replaces it. To keep it, run this again with --${key} ${shellQuote(old)}`
      : `the code now comes from a ${dir ? 'folder' : 'repository'}.`;
    emit('warning', redact(`Removed "${key}: ${old}" from ${configFile}, since ${why}`));
  }
}

export async function saveConfig(options: BootstrapOptions, io: Io): Promise<{ file: string; changed: boolean }> {
  const { given } = options;
  const file = given.settings.configFile;
  const wanted = Object.entries({ ...(await neededProxy(options, io)), ...lastingChanges(given) });
  const changes: Changes = Object.fromEntries(
    wanted.filter(([key, value]) => !isDeepStrictEqual(value, given.layers.file.values[key as Key])),
  );
  await checkChanges(changes, options, io);
  const changed = updateConfigFile(file, changes);
  io.emit('done', changed ? `Wrote ${file}` : `${file} is up to date`);
  warnOfRemoved(changes, options, io.emit);
  const proxy = changes.httpsProxy ?? changes.httpProxy;
  if (proxy) io.emit('notice', `Scheduled runs will use the proxy ${proxy} too.`);
  return { file, changed };
}

export function valuesIn(file: string): Partial<Values> {
  return orUndefined(() => parseConfig(readConfigText(file), file).values) ?? {};
}

/** Returns what warns if the manifests have since taken a means of access out of the config file. */
export function watchConfig(file: string, emit: Emit): () => void {
  const accessIn = (): Key[] => {
    const values = valuesIn(file);
    return keysIn('credentials').filter((key) => values[key] !== undefined);
  };
  const before = accessIn();
  return () => {
    const now = accessIn();
    const lost = before.filter((key) => !now.includes(key)).map(nameOf);
    if (lost.length > 0)
      emit(
        'warning',
        `The run took ${lost.join(', ')} out of ${file}. If runs need that, put it in the manifest that writes the file.`,
      );
  };
}
