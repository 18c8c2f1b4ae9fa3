import { branchKey } from '../../../rules/fleet-state.js';
import { shortCommit } from '../../../system/text/text.js';
import type { HostConfig } from './host-config.js';
import type { FleetRequest } from './request.js';

export interface Tip {
  branch: string;
  commit: string;
}

/** The commit that a command has settled on, for each branch of each repository. */
export class SettledTips {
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
  settle(config: HostConfig, { branch, tipCommit }: { branch: string; tipCommit: string | null }): Tip | undefined {
    const key = branchKey(config.repo, branch);
    const tip = this.#settled.get(key) ?? (tipCommit ? { branch, commit: tipCommit } : undefined);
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
