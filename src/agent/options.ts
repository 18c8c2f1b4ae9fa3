import type { AskOptions } from '../code/classify/ask.js';
import type { BranchChoice } from '../code/source/branches.js';
import type { SourceOptions } from '../code/source/with-source.js';
import type { StartedBy } from '../contract/started-by.js';
import type { ApplyOptions } from '../puppet/apply.js';
import type { LaunchOptions } from '../puppet/launch.js';
import type { LayoutOptions } from '../puppet/layout.js';
import type { ReportUrlOptions } from '../puppet/send-report.js';
import type { SetupOptions } from '../puppet/setup.js';
import type { Paths } from '../state/paths.js';
import type { Failure } from '../system/failure.js';
import type { Window } from '../system/time/window.js';
import type { CheckInOptions } from './check-in/check-in.js';
import type { HealthOptions } from './health/checks.js';
import type { SplayOptions } from './splay.js';

/** What the user and the config file say about which code to apply. */
export interface RequestOptions {
  /** From a flag or variable. It ranks above the classifier. */
  asked?: BranchChoice;
  /** From the config file. It ranks below the classifier. */
  configured?: BranchChoice;
  ref?: string;
  /** Whether `ref` is from a flag or variable. */
  refAsked: boolean;
  /** Whether a flag or variable names a folder. */
  dirAsked?: boolean;
  ignorePin?: boolean;
}

/** Who this machine is, and whom to ask about it. */
export interface NodeOptions extends AskOptions {
  enc?: string;
  certname?: string;
}

export interface PuppetOptions extends SetupOptions, LaunchOptions, ApplyOptions, ReportUrlOptions {}

/** Whether and when a run goes ahead, and how it ends. */
export interface RunPolicy extends SplayOptions {
  rootless: boolean;
  /** Seconds to wait for a run in progress. */
  wait: number;
  ifChanged: boolean;
  /** A poll of the daemon's: it skips whatever was last tried, even if that failed. */
  polling?: boolean;
  fallback: boolean;
  ignoreDisabled?: boolean;
  ignoreRejected?: boolean;
  ignoreLosses?: boolean;
  window: readonly Window[];
  ignoreWindow?: boolean;
  /** The commit that `papply rollback` has rejected. The run then asks no server what to apply. */
  rollBackFrom?: string;
  detailedExitcodes: boolean;
  startedBy?: StartedBy;
  /** This is the machine's usual run, whatever its flags. */
  scheduled?: boolean;
  /** Called once the run holds the lock and is going ahead. */
  onStart?: (id: string) => void;
}

/** The settings that keep a run from applying the whole catalog. */
export type RestraintSettings = Pick<ApplyOptions, 'noop' | 'tags' | 'skipTags' | 'puppetArgs'>;

/** What a run needs to know of the config file itself. */
export interface ConfigFacts {
  /** The file, unless a flag or variable names the repository. */
  file: string | null;
  /** What is wrong with it. The run fails with that, so that monitoring sees. */
  failure?: Failure;
  /** It is the daemon's copy of the last good one. */
  stale: boolean;
  /** What every run of this machine is held to. */
  restraints: RestraintSettings;
  /** Whether it names a repository or a folder. */
  namesCode: boolean;
  /** The settings that shape the catalog, and those of them that a flag or variable has changed. */
  catalog: Record<string, unknown>;
  overrides: Record<string, unknown>;
  /** Whether a flag or variable replaces the credentials that go with its repository. */
  ownCredentials: boolean;
  /** Gives `work` the settings as the file has them now, with their proxy. */
  reread?: <T>(work: (now: Options<'source' | 'health' | 'config'>) => Promise<T>) => Promise<T>;
}

/** The settings in groups. Each step of a run takes only those that it uses. */
export interface RunOptions {
  paths: Paths;
  source: SourceOptions;
  request: RequestOptions;
  node: NodeOptions;
  layout: LayoutOptions;
  puppet: PuppetOptions;
  policy: RunPolicy;
  health: HealthOptions;
  checkIn: CheckInOptions;
  config: ConfigFacts;
}

export type Options<Group extends keyof RunOptions> = Pick<RunOptions, Group>;
