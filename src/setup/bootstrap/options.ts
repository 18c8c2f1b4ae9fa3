import type { RunOptions } from '../../agent/options.js';
import type { Resolved } from '../../settings/resolve.js';
import type { ScheduleKind } from '../schedule/kinds.js';
import type { KeyDelivery } from './eyaml-keys.js';
import type { PackageSource } from './package-source.js';

/** Bootstrap's own flags. */
export interface BootstrapOptions {
  install: boolean;
  packageSource?: PackageSource;
  /** Whether to apply, or only fetch. */
  run: boolean;
  maxRuns: number;
  /** Seconds to wait for a lock, the network and the servers. */
  maxWait: number;
  schedule?: ScheduleKind;
  eyamlKeys: readonly KeyDelivery[];
  /** The settings as they were given. Those that last go into the config file. */
  given: Resolved;
  /** The settings of bootstrap's own runs. */
  runs: RunOptions;
}
