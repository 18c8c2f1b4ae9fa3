import type { Inventory } from '../../node-list/exports/inventory.js';
import type { Membership } from '../../node-list/membership.js';
import type { Ledger } from '../../state/ledger/shape.js';
import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { originOf, type Repository, type RepositoryOptions, withRepository } from '../git/repository.js';
import { type FolderSourceOptions, folderSource, reopenSnapshot } from './folder-source.js';
import { gitSource, rememberedRefs } from './git-source.js';
import { fetchMembership, inventoryAt, keptMembership, lastMembership, type NodeListOptions } from './node-list.js';
import type { ReleaseOptions, Source } from './source.js';

export type SourceOptions = Omit<
  RepositoryOptions & ReleaseOptions & FolderSourceOptions & NodeListOptions,
  'paths' | 'remembered'
>;
interface Place {
  paths: Paths;
  source: SourceOptions;
}

/** A machine that has only a folder takes the node list from the branches of that. */
function listOptions({ paths, source }: Place): (SourceOptions & { paths: Paths; nodes: string }) | undefined {
  const { nodes, repo = source.usualDir ?? source.dir } = source;
  return nodes && repo ? { ...source, paths, nodes, repo, isClone: !source.repo } : undefined;
}

/** What this machine has kept of its node list, if it has one. It only reads a file. */
export function storedMembership(place: Place): Membership | undefined {
  const options = listOptions(place);
  return options && keptMembership(options);
}

/** What the list that `own` is from has for collectors and queries. */
export async function storedInventory(own: Membership, place: Place, io: Io): Promise<Inventory | undefined> {
  const options = listOptions(place);
  return options && inventoryAt(own, options, io);
}

function nodeListOf(place: Place, io: Io, repo?: Repository): Pick<Source, 'membership'> {
  const options = listOptions(place);
  if (!options) return {};
  return {
    membership(which) {
      const read = (from: Repository): Promise<Membership> =>
        which === 'last' || options.offline
          ? lastMembership(from, options)
          : fetchMembership(from, options, which === 'poll');
      return repo ? read(repo) : withRepository(options, io, read);
    },
  };
}

/** Runs `work` with the source, with credentials that are gone when it ends. */
export function withSource<T>(place: Place, ledger: Ledger, io: Io, work: (source: Source) => Promise<T>): Promise<T> {
  const { paths, source } = place;
  if (source.dir)
    return work({ ...folderSource({ ...source, dir: source.dir, paths }, ledger, io), ...nodeListOf(place, io) });
  const options = { ...source, paths, remembered: rememberedRefs(ledger, originOf(source)) };
  return withRepository(options, io, (repo) => {
    const git = { ...gitSource(repo, options, ledger), ...nodeListOf(place, io, repo) };
    // A machine that follows a repository can be on a folder that was tried.
    return work({ ...git, reopen: async (ref) => (ref.folder ? reopenSnapshot(ref, paths, io) : git.reopen(ref)) });
  });
}
