import { existsSync } from 'node:fs';
import { findR10k } from '../../code/release/r10k.js';
import { findPuppet, type Install } from '../../puppet/install.js';
import { OLDEST_PUPPET } from '../../puppet/version.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { which } from '../../system/process/environment.js';
import { SYSTEM_CA_BUNDLES } from '../../system/web/cas.js';
import { type Gem, gemFor, rubyLoads, usesSystemRuby } from './gems.js';
import type { Offer, PackageManager } from './package-manager.js';
import type { PackageSource } from './package-source.js';

export interface Tool {
  name: string;
  present(): boolean | Promise<boolean>;
  /** The packages that hold it, the best first. */
  apt: readonly string[];
  dnf: readonly string[];
  /** The oldest major version that will do. */
  oldest?: number;
  /** What a distribution splits off, and the vendor's package has inside. Each is taken if it is on offer. */
  parts?: readonly string[];
  /** What takes the place of a package, where there is none. */
  gem?: Gem;
  /** Whether a package source that cannot be read is fatal, since another's package would be the wrong one. */
  needsEverySource?: boolean;
  /** What to do when none of them is on offer. */
  hint?: string;
}

const onPath = (...programs: string[]): boolean => programs.some((program) => which(program));

export const EYAML_LIBRARY = 'hiera/backend/eyaml/parser/parser';

const PUPPET_PACKAGES = ['openvox-agent', 'puppet-agent', 'puppet'];

export const GIT: Tool = { name: 'git', present: () => onPath('git'), apt: ['git'], dnf: ['git-core', 'git'] };
export const SSH: Tool = {
  name: 'the SSH client',
  present: () => onPath('ssh'),
  apt: ['openssh-client'],
  dnf: ['openssh-clients'],
};
export const CRON = { name: 'cron', present: () => onPath('cron', 'crond'), apt: ['cron'], dnf: ['cronie'] };
export const PUPPET: Tool = {
  name: 'Puppet',
  present: () => orUndefined(() => findPuppet({})) !== undefined,
  apt: PUPPET_PACKAGES,
  dnf: PUPPET_PACKAGES,
  oldest: OLDEST_PUPPET,
  parts: [
    ...['augeas', 'cron', 'host', 'mount', 'selinux', 'sshkeys'].map((type) => `puppet-module-puppetlabs-${type}-core`),
    // For the fact `mountpoints`, and for the SELinux labels of files.
    'ruby-sys-filesystem',
    'ruby-selinux',
  ],
  hint: "To install it from OpenVox's repository, add --package-source openvox. That flag also takes the URL of your own mirror's release package.",
};

/** Puppet, once `source` has been added for it. */
export function puppetFrom(source: PackageSource): Tool {
  const names = 'openvox' in source ? ['openvox-agent'] : PUPPET_PACKAGES;
  const hint = "Check that the package source serves this machine's system and architecture.";
  return { ...PUPPET, apt: names, dnf: names, needsEverySource: true, hint };
}

/** It is a library, so a distribution's package serves only a Puppet that runs on the distribution's Ruby. */
export function eyamlFor(puppet: Install, io: Io): Tool {
  const fits = usesSystemRuby(puppet);
  return {
    name: 'hiera-eyaml',
    present: async () => (await rubyLoads(puppet, EYAML_LIBRARY, io)) !== false,
    apt: fits ? ['hiera-eyaml'] : [],
    dnf: fits ? ['rubygem-hiera-eyaml'] : [],
    gem: gemFor(puppet, 'hiera-eyaml'),
    hint: "Install it into Puppet's Ruby, with: gem install hiera-eyaml",
  };
}

/** It is a program, so any Ruby will do. papply's scripts run inside it, and a new major version may break them. */
export function r10kFor(puppet: Install): Tool {
  const gem = gemFor(puppet, 'r10k', '< 6');
  return { name: 'r10k', present: () => findR10k() !== undefined, apt: ['r10k'], dnf: ['rubygem-r10k'], gem };
}

/** Debian's git only recommends them, and cannot check an HTTPS server without. */
export const CA_CERTIFICATES: Tool = {
  name: 'the CA certificates',
  present: () => SYSTEM_CA_BUNDLES.some((file) => existsSync(file)),
  apt: ['ca-certificates'],
  dnf: ['ca-certificates'],
};

/** The best package for a tool among those on offer. */
export function packageFor(tool: Tool, manager: PackageManager['name'], { versions, updateFailure }: Offer): string {
  if (updateFailure && tool.needsEverySource) throw updateFailure;
  const offered = tool[manager].filter((name) => versions.has(name));
  const found = offered.find((name) => Number.parseInt(versions.get(name) ?? '', 10) >= (tool.oldest ?? 0));
  if (found) return found;
  const old = offered.map((name) => `${name} ${versions.get(name)}`).join(' and ');
  const message = old
    ? `${manager} offers only ${old}, and papply needs ${tool.name} ${tool.oldest} or newer.`
    : `${manager} has no package for ${tool.name}: it offers no ${tool[manager].join(' or ')}.`;
  throw updateFailure ?? new Failure('apply', message, { hint: tool.hint ?? "Check this machine's package sources." });
}
