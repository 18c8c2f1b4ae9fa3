import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { fingerprintOf } from '../../../code/credentials/host-keys.js';
import type { Io } from '../../../system/events.js';
import { messageOf } from '../../../system/failure.js';
import { ensureDir, readIfExists } from '../../../system/files/files.js';
import { shellJoin } from '../../../system/process/shell.js';
import { entriesFromCommand, entriesInFile, type HostKey, type KnownHostsEntry } from './key-sources.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

export interface HostKeyOptions {
  /** papply's own known_hosts. The user's is only ever read. */
  hostKeyFile: string;
  acceptNewHostKeys: boolean;
  /** What tells this machine from an earlier one at its address. */
  machineId?: string;
}

/** What it takes to be sure of one host. */
interface HostKeyCheck {
  /** With those of the keys on file first, so that the host shows one of these. */
  algorithms: ServerHostKeyAlgorithm[];
  /** Throws `Unreachable` if the key is refused. */
  verify(key: Buffer): Promise<void>;
}

const ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** How the comment begins on a line that says which machine showed the key. */
const MACHINE = 'machine-id=';

/** The file is only ever added to, since Terraform starts several commands at once. */
function record(words: readonly string[], file: string): void {
  try {
    ensureDir(dirname(file));
    const cutShort = /[^\n]$/.test(readIfExists(file) ?? '');
    appendFileSync(file, `${cutShort ? '\n' : ''}${words.join(' ')}\n`, { mode: 0o600 });
  } catch (error) {
    const hint = 'Make that file writable, or choose another folder with XDG_STATE_HOME.';
    throw new Unreachable('final', `Cannot record its host key: ${messageOf(error)}`, hint);
  }
}

/** Of papply's own lines for a name, those from before its newest machine no longer count. */
function ofNewestMachine(own: readonly KnownHostsEntry[]): KnownHostsEntry[] {
  const newest = own.findLastIndex(({ comment }) => comment?.startsWith(MACHINE));
  return own.filter(({ marker }, index) => marker || index >= newest);
}

const described = ({ type, key }: HostKey): string => `${type} ${fingerprintOf(key)}`;
const withoutMarkers = (entries: readonly KnownHostsEntry[]): KnownHostsEntry[] =>
  entries.filter(({ marker }) => !marker);

function changed(name: string, shown: HostKey, { file }: KnownHostsEntry): Unreachable {
  const fix = file
    ? `run:\n${shellJoin(['ssh-keygen', '-R', name, '-f', file])}`
    : 'have your KnownHostsCommand give the new key.';
  const hint = `It is now ${described(shown)}.\nSomeone may be intercepting the connection. If the machine was rebuilt, ${fix}`;
  return new Unreachable('final', 'Its host key has changed.', hint);
}

function unknown(shown: HostKey, entries: readonly KnownHostsEntry[]): Unreachable {
  const certified = entries.some(({ marker }) => marker === '@cert-authority');
  const hint = `${certified ? 'papply cannot check host certificates. ' : ''}Add it to known_hosts, or trust it with --accept-new-host-keys.`;
  return new Unreachable('final', `Its host key is not known: ${described(shown)}`, hint);
}

function refuseRevoked({ key }: HostKey, entries: readonly KnownHostsEntry[]): void {
  const revoked = entries.find((entry) => entry.marker === '@revoked' && entry.key === key);
  if (!revoked) return;
  const where = revoked.file ? `in ${revoked.file}` : 'by your KnownHostsCommand';
  throw new Unreachable('final', `Its host key is revoked ${where}.`, 'Give the host a new key.');
}

export async function hostKeyCheck(route: Route, options: HostKeyOptions, io: Io): Promise<HostKeyCheck> {
  const { keyName, portlessKeyName } = route;
  const { hostKeyFile, machineId } = options;
  const inUsersFiles = async (name: string): Promise<KnownHostsEntry[]> => {
    const files = [...route.userKnownHosts, ...route.globalKnownHosts];
    return (await Promise.all(files.map((file) => entriesInFile(name, file, io.signal)))).flat();
  };
  const [fromFiles, portless, own, fromCommand] = await Promise.all([
    inUsersFiles(keyName),
    portlessKeyName ? inUsersFiles(portlessKeyName) : [],
    entriesInFile(keyName, hostKeyFile, io.signal),
    entriesFromCommand(route, keyName, undefined, io.signal),
  ]);

  const verify = async (blob: Buffer): Promise<void> => {
    const shown = { key: blob.toString('base64'), type: blob.toString('latin1', 4, 4 + blob.readUInt32BE(0)) };
    const hasKey = (entries: readonly KnownHostsEntry[]): boolean =>
      withoutMarkers(entries).some(({ key }) => key === shown.key);
    const users = [...fromFiles, ...(await entriesFromCommand(route, keyName, shown, io.signal))];
    refuseRevoked(shown, [...users, ...own]);
    if (hasKey(users)) return;

    // An id gets one first contact, which sets aside what papply has recorded, but never what the user has.
    const comment = machineId === undefined ? undefined : `${MACHINE}${encodeURIComponent(machineId)}`;
    const isNewMachine = comment !== undefined && !own.some((entry) => entry.comment === comment);
    const recorded = ofNewestMachine(own);
    const accept = (): void => {
      record([keyName, shown.type, shown.key, ...(comment ? [comment] : [])], hostKeyFile);
      own.push({ ...shown, file: hostKeyFile, comment });
    };
    if (hasKey(recorded)) return isNewMachine ? accept() : undefined;
    const [former] = withoutMarkers([...users, ...(isNewMachine ? [] : recorded)]);
    if (former) throw changed(keyName, shown, former);

    // As in ssh, the name without its port can vouch for a key, but another key under that name means nothing.
    if (portlessKeyName) {
      const entries = [...portless, ...(await entriesFromCommand(route, portlessKeyName, shown, io.signal))];
      refuseRevoked(shown, entries);
      if (hasKey(entries)) return;
    }
    if (!options.acceptNewHostKeys) throw unknown(shown, [...users, ...portless]);
    accept();
    const replacing = withoutMarkers(recorded).length > 0 ? ', in place of that of the machine before it' : '';
    io.emit('notice', `its host key (${described(shown)}) is now in ${hostKeyFile}${replacing}`);
  };

  const named = withoutMarkers([...fromFiles, ...fromCommand, ...ofNewestMachine(own)]);
  const expected = named.length > 0 ? named : withoutMarkers(portless);
  const onFile = (algorithm: string): number =>
    Number(expected.some(({ type }) => type === algorithm.replace(/^rsa-.*/, 'ssh-rsa')));
  return { algorithms: ALGORITHMS.toSorted((a, b) => onFile(b) - onFile(a)), verify };
}
