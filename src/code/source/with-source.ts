import type { Ledger } from '../../state/ledger/shape.js';
import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { originOf, type RepositoryOptions, withRepository } from '../git/repository.js';
import { type FolderSourceOptions, folderSource, reopenSnapshot } from './folder-source.js';
import { gitSource, rememberedRefs } from './git-source.js';
import type { ReleaseOptions, Source } from './source.js';

export type SourceOptions = Omit<
  RepositoryOptions & ReleaseOptions & FolderSourceOptions & { keyFile: string; nodes?: string },
  'paths' | 'remembered'
>;

/** Runs `work` with the source, with credentials that are gone when it ends. */
export function withSource<T>(
  { paths, source }: { paths: Paths; source: SourceOptions },
  ledger: Ledger,
  io: Io,
  work: (source: Source) => Promise<T>,
): Promise<T> {
  if (source.dir) return work(folderSource({ ...source, dir: source.dir, paths }, ledger, io));
  const options = { ...source, paths, remembered: rememberedRefs(ledger, originOf(source)) };
  return withRepository(options, io, (repo) => {
    const git = gitSource(repo, options, ledger);
    // A machine that follows a repository can be on a folder that was tried.
    return work({ ...git, reopen: async (ref) => (ref.folder ? reopenSnapshot(ref, paths, io) : git.reopen(ref)) });
  });
}
