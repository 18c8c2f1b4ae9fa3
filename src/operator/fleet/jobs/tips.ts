import { shortCommit } from '../../../system/text/text.js';
import { branchKey, type HostConfig } from './host-config.js';
import type { FleetRequest } from './request.js';

export interface Tip {
  branch: string;
  commit: string;
}

/** What one host made of the request. */
export interface Found extends Tip {
  tipCommit: string | null;
}

/** The commit that a command has settled on, for each branch of each repository. */
export class Tips {
  readonly #request: FleetRequest;
  readonly #settled = new Map<string, Tip>();

  constructor(request: FleetRequest) {
    this.#request = request;
  }

  /** The tip that is settled for the branch that the request means on this host. */
  known(config: HostConfig): Tip | undefined {
    return this.#settled.get(this.#keyFor(config));
  }

  /** The first host to ask the server settles the branch. One that did not ask settles nothing. */
  settle(config: HostConfig, { branch, commit, tipCommit }: Found): Tip | undefined {
    // A host of 1.0.0 gives no tipCommit, but its settings tell whether its commit is the tip.
    const seen = tipCommit ?? (config.offline || config.refFrom === 'variable' ? null : commit);
    const key = branchKey(config.repo, branch);
    const tip = this.#settled.get(key) ?? (seen ? { branch, commit: seen } : undefined);
    if (tip) this.#settled.set(key, tip).set(this.#keyFor(config), tip);
    return tip;
  }

  #keyFor(config: HostConfig): string {
    const { branch, environment = '' } = this.#request;
    const mapped = Object.hasOwn(config.environments, environment) ? config.environments[environment] : environment;
    return branchKey(config.repo, branch || mapped);
  }
}

/** For a host that went its own way, because no tip was settled and it could not settle one. */
export function ownCommitNote({ offline }: HostConfig, { branch, commit }: Tip): string {
  const why = offline ? 'It is set to be offline' : 'It has a ref of its own';
  return `${why}, so it used ${shortCommit(commit)}, which may not be the newest commit of ${branch}.`;
}
