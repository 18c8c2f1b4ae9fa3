import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { FolderArchive, SnapshotFacts } from '../../contract/folder.js';
import { lastApplied, refOf } from '../../state/ledger/ledger.js';
import type { Ledger, ReleaseRef } from '../../state/ledger/shape.js';
import type { Paths } from '../../state/paths.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { asFailure, during, Failure } from '../../system/failure.js';
import { listTree } from '../../system/files/tree.js';
import { keyOf } from '../../system/hash.js';
import { refusePointers } from '../git/lfs.js';
import { noRefs } from '../git/refs.js';
import { type Repository, type RepositoryOptions, withRepository } from '../git/repository.js';
import { signaturesRequired } from '../git/signature.js';
import { needsInstall } from '../release/puppetfile.js';
import { installModules, r10kSettingsKey } from '../release/r10k.js';
import { isOutdated } from '../release/reuse.js';
import { allReleases, createRelease, intactDir, isIntact, type ReleaseInfo, releaseDir } from '../release/store.js';
import { INSTALL_FIRST, PULL_FIRST, unpackArchive } from './archive.js';
import { environmentName, environmentOf } from './branches.js';
import { type FolderScan, type ScanOptions, scanFolder, takeSnapshot } from './snapshot.js';
import { type Release, type ReleaseOptions, type Request, type Revision, recipeOf, type Source } from './source.js';

export interface FolderSourceOptions extends Pick<ScanOptions, 'modulepath' | 'unattended'> {
  /** A folder to take the code from, in place of the repository. */
  dir?: string;
  /** What `fleet` sent. It stands in for `dir`, which is then on another machine. */
  archive?: FolderArchive;
  /** The folder is only being tried: scheduled runs go back to `repo` or `usualDir`. */
  tried?: boolean;
  usualDir?: string;
  allowUnsigned?: boolean;
}

type FolderSettings = FolderSourceOptions & ReleaseOptions & RepositoryOptions & { dir: string };

/** The folder as messages and records name it. */
export function folderPath({ dir, archive }: FolderSourceOptions): string | null {
  return archive?.label.folder.path ?? dir ?? null;
}

/** Not the bare path, which is also the address of a repository there. */
const urlOf = (path: string): string => `the folder ${path}`;

function refuseUnsigned(options: FolderSettings): void {
  if (!signaturesRequired(options) || options.allowUnsigned) return;
  throw new Failure('verify', 'This machine applies only signed commits, and a folder has no signature.', {
    hint: options.unattended
      ? 'Have scheduled runs follow a repository, or leave out allowed-signers and gpg-keyring.'
      : 'To allow it this once, add --allow-unsigned.',
    noFallback: true,
  });
}

/** A folder that is tried takes the place of the usual code, so it gets that code's environment. */
function environmentFor({ branch, environment }: Request, options: FolderSettings, ledger: Ledger): string {
  if (environment) return environmentName(environment);
  const usual = branch ?? (options.tried ? ledger.usual?.branch : undefined);
  if (usual) return environmentOf(usual, options);
  return (options.tried && lastApplied(ledger)?.environment) || 'production';
}

/** Gives r10k the credentials of the machine's repository, which are what reach its modules too. */
function withModuleServers<T>(options: FolderSettings, io: Io, work: (repo: Repository) => Promise<T>): Promise<T> {
  return withRepository({ ...options, repo: options.repo ?? options.dir }, io, work);
}

/** Installs the modules that the Puppetfile names and the snapshot lacks. */
async function installMissingModules(
  root: string,
  branch: string,
  options: FolderSettings,
  io: Io,
): ReturnType<typeof installModules> {
  const { paths } = options;
  const dir = join(root, options.subdir ?? '');
  if (!needsInstall(dir, options.puppetfile)) return { modules: [], tiedToBranch: false };
  try {
    if (options.offline) {
      throw new Failure('release', 'The Puppetfile names modules that the folder lacks.', {
        hint: 'Leave out --offline.',
      });
    }
    const last = allReleases(paths).find(({ modules }) => modules.length > 0);
    const previous = last && { modules: last.modules, root: intactDir(paths, last, io.emit), sameBranch: true };
    return await withModuleServers(options, io, (repo) => installModules(repo, { root, dir, branch, previous }));
  } catch (error) {
    io.signal.throwIfAborted();
    throw asFailure(error, 'release').addingHint(`Or ${INSTALL_FIRST}.`);
  }
}

function build(
  fill: (dir: string) => Promise<SnapshotFacts>,
  environment: string,
  options: FolderSettings,
  io: Io,
): Promise<ReleaseInfo> {
  return createRelease(options.paths, io.emit, async (dir) => {
    const { name: commit, subject, folder } = await fill(dir);
    refusePointers(listTree(dir), PULL_FIRST);
    const branch = folder.branch ?? environment;
    const { modules, tiedToBranch } = await installMissingModules(dir, branch, options, io);
    const [recipe, r10kSettings] = [recipeOf(options), r10kSettingsKey()];
    const id = `${commit.slice(-12)}-${keyOf(folder, recipe, tiedToBranch && branch, modules, r10kSettings)}`;
    const url = urlOf(folder.path);
    return { id, url, commit, subject, folder, branch, tiedToBranch, recipe, modules, r10kSettings, mirrors: [] };
  });
}

/** The release that was made of this very content before, if it is still as it would be made now. */
async function existingRelease(
  { commit, folder, environment }: Revision,
  refresh: boolean,
  options: FolderSettings,
  io: Io,
): Promise<ReleaseInfo | undefined> {
  const info = allReleases(options.paths).find(
    (each) =>
      each.commit === commit &&
      keyOf(each.folder) === keyOf(folder) &&
      each.recipe === recipeOf(options) &&
      (!each.tiedToBranch || each.branch === (folder?.branch ?? environment)),
  );
  if (!info || !isIntact(options.paths, info, io.emit)) return undefined;
  if (!refresh || options.offline || info.modules.length === 0) return info;
  return (await withModuleServers(options, io, (repo) => isOutdated(info, repo, options.subdir))) ? undefined : info;
}

/** A snapshot that was taken before. Unlike a commit, one that was edited cannot be made again. */
export function reopenSnapshot(ref: ReleaseRef, paths: Paths, io: Io): Release {
  const info = allReleases(paths).find(({ id }) => id === ref.id);
  const dir = releaseDir(paths, ref.id);
  if (info && isIntact(paths, info, io.emit)) return { ...refOf(ref), dir, subject: info.subject };
  throw new Failure('release', `The snapshot in ${dir} is gone, or was edited by hand.`, {
    hint: 'Apply the folder again.',
  });
}

/** A folder as the source. It is read once, so that the classifier and Puppet see one state of it. */
export function folderSource(options: FolderSettings, ledger: Ledger, io: Io): Source {
  const { paths, archive } = options;
  const origin = urlOf(folderPath(options) ?? options.dir);
  const leaveOut = [paths.stateDir, paths.releases, paths.runDir].map(
    (path) => orUndefined(() => realpathSync(path)) ?? path,
  );
  const scanOptions = { ...options, leaveOut };
  let scanned: Promise<FolderScan> | undefined;
  const scan = (): Promise<FolderScan> => {
    scanned ??= scanFolder(scanOptions, io);
    return scanned;
  };
  const fill = async (dir: string): Promise<SnapshotFacts> => {
    if (archive) return unpackArchive(archive, dir).then(() => archive.label);
    scanned = takeSnapshot(await scan(), scanOptions, dir, io);
    return scanned;
  };
  const namesOf = (request: Request): Pick<Revision, 'branch' | 'environment'> => {
    const environment = environmentFor(request, options, ledger);
    return { branch: environment, environment };
  };
  return {
    origin,
    step: `Reading ${origin}`,
    list: async () => noRefs(),
    identify: async () => undefined,
    namesOf: async (request) => namesOf(request),
    async resolve(request) {
      refuseUnsigned(options);
      const { name, folder } = archive?.label ?? (await during('fetch', scan));
      return { ...namesOf(request), commit: name, folder, found: 'here' };
    },
    async prepare(revision, refresh) {
      const { branch, environment } = revision;
      const { id, commit, subject, folder } = await during(
        'release',
        async () => (await existingRelease(revision, refresh, options, io)) ?? build(fill, environment, options, io),
      );
      return { id, url: origin, branch, environment, commit, subject, folder, dir: releaseDir(paths, id) };
    },
    async reopen(ref) {
      refuseUnsigned(options);
      return reopenSnapshot(ref, paths, io);
    },
  };
}
