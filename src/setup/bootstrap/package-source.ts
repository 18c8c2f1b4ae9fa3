import { writeFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { type DownloadOptions, download, readLocal } from '../../code/credentials/load.js';
import { pathOrUrl } from '../../settings/kinds.js';
import type { Paths } from '../../state/paths.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { asFailure, Failure, messageOf, usage } from '../../system/failure.js';
import { assertOnlyOurs } from '../../system/files/ownership.js';
import { decodeText } from '../../system/text/decode.js';
import { redact } from '../../system/text/text.js';
import { isPlainText, isWebUrl, splitDigest } from '../../system/web/url.js';
import { OPENVOX_SYSTEMS, openvoxRelease, thisSystem, USUAL_OPENVOX } from './openvox.js';
import type { PackageManager } from './package-manager.js';
import { retryOutages } from './retry.js';
import { APT_SOURCES, DNF_REPO, placeFor, type SourceFormat, saveSourceFile } from './source-files.js';
import { beginTrial } from './trial-source.js';

/** Where Puppet's packages come from: OpenVox's own repository, or the one that a file at a path or URL sets up. */
export type PackageSource = { openvox: number } | { location: string };

/** By the end of a file's name. One with no format is a release package, which holds such a file and its key. */
const KINDS: Record<string, { manager: PackageManager['name']; format?: SourceFormat }> = {
  '.rpm': { manager: 'dnf' },
  '.deb': { manager: 'apt' },
  '.repo': { manager: 'dnf', format: DNF_REPO },
  '.list': { manager: 'apt', format: APT_SOURCES },
  '.sources': { manager: 'apt', format: APT_SOURCES },
};

const CHOICES = `Give openvox, openvox8 or openvox9, or else the path or URL of a file:\n${Object.keys(KINDS).join(', ')}.`;

const nameOf = (location: string): string => basename(isWebUrl(location) ? new URL(location).pathname : location);

const endingOf = (name: string): string => extname(name).toLowerCase();

/** Reads --package-source, if it was given. */
export function parsePackageSource(
  { 'package-source': text, install }: { 'package-source'?: string; install?: boolean },
  allowHttp: boolean,
): PackageSource | undefined {
  if (text === undefined) return undefined;
  if (install === false) throw usage('--package-source installs, and --no-install forbids that.', 'Give one of them.');
  const openvox = /^openvox(\d+)?$/i.exec(text);
  if (openvox) return { openvox: Number(openvox[1] ?? USUAL_OPENVOX) };
  let location: string;
  try {
    location = pathOrUrl.parse(text, process.cwd());
  } catch (error) {
    throw usage(`--package-source: "${text}" is not ${messageOf(error)}.`, CHOICES);
  }
  if (!KINDS[endingOf(nameOf(location))]) throw usage(`--package-source: "${text}" is not a package source.`, CHOICES);
  if (isPlainText(location) && !splitDigest(location).digest && !allowHttp) {
    throw usage(
      `--package-source: ${location} is unencrypted, so anyone on the network could choose what root installs.`,
      'Serve it over HTTPS, pin its content with URL#sha256=HEX, or trust the network with --allow-http.',
    );
  }
  return { location };
}

interface Wanted {
  location: string;
  what: string;
  /** What to do if the server says no. */
  hint?: string;
}

function locate(source: PackageSource): Wanted {
  if ('location' in source) return { location: source.location, what: 'the package source' };
  const { url, system } = openvoxRelease(source.openvox, thisSystem());
  const hint = `OpenVox ${source.openvox} may have no packages for ${system}: see ${OPENVOX_SYSTEMS}`;
  return { location: url, what: "OpenVox's release package", hint };
}

async function load({ location, what, hint }: Wanted, options: DownloadOptions, io: Io): Promise<Buffer> {
  if (isWebUrl(location)) return (await download(location, what, options, io.signal, hint)).body;
  const bytes = readLocal(location, what);
  assertOnlyOurs(location, 'The package source');
  return bytes;
}

type AddOptions = DownloadOptions & { maxWait: number; paths: Paths };

function installRelease(
  name: string,
  bytes: Buffer,
  manager: PackageManager,
  options: AddOptions,
  io: Io,
): Promise<void> {
  return withScratch(io.emit, async (dir) => {
    const file = join(dir, `release${endingOf(name)}`);
    writeFileSync(file, bytes);
    const release = await manager.nameIn(file, io);
    if (!release)
      throw new Failure('apply', `${name} is not a package that ${manager.name} can read.`, {
        hint: 'The file may be damaged, or be the page of a login or a proxy.',
      });
    if (!(await manager.has(release, io))) beginTrial(options.paths, release);
    await retryOutages(options.maxWait, io, () => manager.install([file], io));
  });
}

/** Has `manager` take packages from `source` too, on trial. Returns the path or URL that it came from, fit to be shown. */
export async function addPackageSource(
  source: PackageSource,
  manager: PackageManager,
  options: AddOptions,
  io: Io,
): Promise<string> {
  const wanted = locate(source);
  const name = nameOf(wanted.location);
  const kind = KINDS[endingOf(name)];
  if (kind?.manager !== manager.name) {
    const fitting = Object.keys(KINDS).filter((end) => KINDS[end]?.manager === manager.name);
    const message = `--package-source: ${name} is for ${kind?.manager}, and this machine has ${manager.name}.`;
    throw usage(message, `Give a file that ends in ${fitting.join(' or ')}.`);
  }
  io.emit('step', 'Adding the package source');
  const bytes = await retryOutages(options.maxWait, io, () => load(wanted, options, io)).catch((error: unknown) => {
    throw asFailure(error, 'apply').with({ stage: 'apply' });
  });
  if (kind.format) {
    const text = decodeText(bytes);
    const path = placeFor({ name, text, format: kind.format }, options.allowHttp);
    if (path) {
      beginTrial(options.paths, path);
      saveSourceFile(path, text);
    }
  } else await installRelease(name, bytes, manager, options, io);
  io.emit('done', `Added the package source ${name}`);
  return redact(wanted.location);
}
