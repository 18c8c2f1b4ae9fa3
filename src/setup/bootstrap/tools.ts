import { existsSync } from 'node:fs';
import { findR10k } from '../../code/release/r10k.js';
import { findPuppet } from '../../puppet/install.js';
import { OLDEST_PUPPET } from '../../puppet/version.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { which } from '../../system/process/environment.js';
import { SYSTEM_CA_BUNDLES } from '../../system/web/cas.js';
import type { BootstrapOptions } from './options.js';
import { type Offer, type PackageManager, packageManager } from './package-manager.js';
import { retryOutages } from './retry.js';

export interface Tool {
  name: string;
  present(): boolean;
  /** The packages that hold it, the best first. */
  apt: readonly string[];
  dnf: readonly string[];
  /** The oldest major version that will do. */
  oldest?: number;
  /** What a distribution splits off, and the vendor's package has inside. Each is taken if it is on offer. */
  parts?: readonly string[];
  /** What to do when none of them is on offer. */
  source?: string;
}

const onPath = (...programs: string[]): boolean => programs.some((program) => which(program));

const PUPPET_PACKAGES = ['openvox-agent', 'puppet-agent', 'puppet'];

export const GIT: Tool = { name: 'git', present: () => onPath('git'), apt: ['git'], dnf: ['git-core', 'git'] };
export const SSH: Tool = {
  name: 'the SSH client',
  present: () => onPath('ssh'),
  apt: ['openssh-client'],
  dnf: ['openssh-clients'],
};
export const CRON: Tool = { name: 'cron', present: () => onPath('cron', 'crond'), apt: ['cron'], dnf: ['cronie'] };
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
  source:
    "Add a package repository that has a new one: OpenVox's, with the package openvox8-release for this system from https://voxpupuli.org/openvox/install/. Then run this again.",
};

export const EYAML: Tool = {
  name: 'hiera-eyaml',
  present: () => orUndefined(() => findPuppet({}).vendor) || which('eyaml') !== undefined,
  apt: ['hiera-eyaml'],
  dnf: ['rubygem-hiera-eyaml'],
  source: "Install it into Puppet's Ruby, with: gem install hiera-eyaml",
};

export const R10K: Tool = {
  name: 'r10k',
  present: () => findR10k() !== undefined,
  apt: ['r10k'],
  dnf: ['rubygem-r10k'],
};

/** Debian's git only recommends them, and cannot check an HTTPS server without. */
export const CA_CERTIFICATES: Tool = {
  name: 'the CA certificates',
  present: () => SYSTEM_CA_BUNDLES.some((file) => existsSync(file)),
  apt: ['ca-certificates'],
  dnf: ['ca-certificates'],
};

/** The best package for a tool among those on offer. */
export function packageFor(tool: Tool, manager: PackageManager['name'], { versions, updateFailure }: Offer): string {
  const offered = tool[manager].filter((name) => versions.has(name));
  const found = offered.find((name) => Number.parseInt(versions.get(name) ?? '', 10) >= (tool.oldest ?? 0));
  if (found) return found;
  const old = offered.map((name) => `${name} ${versions.get(name)}`).join(' and ');
  const message = old
    ? `${manager} offers only ${old}, and papply needs ${tool.name} ${tool.oldest} or newer.`
    : `${manager} has no package for ${tool.name}: it offers no ${tool[manager].join(' or ')}.`;
  throw (
    updateFailure ?? new Failure('apply', message, { hint: tool.source ?? "Check this machine's package sources." })
  );
}

async function installWith(manager: PackageManager, tools: readonly Tool[], io: Io): Promise<string[]> {
  const offer = await manager.offered(
    tools.flatMap((tool) => [...tool[manager.name], ...(tool.parts ?? [])]),
    io,
  );
  const packages: string[] = [];
  for (const tool of tools) {
    const name = packageFor(tool, manager.name, offer);
    const parts = tool.parts?.filter((part) => offer.versions.has(part)) ?? [];
    // The vendor's package carries a Ruby of its own, and would not see the parts.
    const isSplit = parts.length > 0 && (await manager.needs(name, io)).includes('ruby');
    packages.push(name, ...(isSplit ? parts : []));
  }
  await manager.install(packages, io);
  return packages;
}

/** Installs those of `tools` that are missing, and returns the packages that it took. */
export async function ensureTools(tools: readonly Tool[], options: BootstrapOptions, io: Io): Promise<string[]> {
  const { given, install, maxWait } = options;
  const missing = tools.filter((tool) => !tool.present());
  if (missing.length === 0) return [];
  const names = missing.map(({ name }) => name).join(', ');
  const refuse = (reason: string, hint: string): Failure =>
    new Failure('apply', `This machine lacks ${names}, and ${reason}.`, { hint });
  if (given.settings.rootless)
    throw refuse('only root can install packages', 'Have that installed, and run this again.');
  if (!install) throw refuse('--no-install forbids installing', 'Install that yourself, or leave the flag out.');
  const manager = packageManager();
  if (!manager) throw refuse('has neither apt nor dnf', 'Install that yourself, and run this again.');

  io.emit('notice', `Installing ${names} with ${manager.name}.`);
  io.emit('step', 'Installing');
  const packages = await retryOutages(maxWait, io, () => installWith(manager, missing, io));
  const broken = missing.find((tool) => !tool.present());
  if (broken) {
    const message = `${manager.name} has installed ${packages.join(', ')}, but ${broken.name} is still missing.`;
    throw new Failure('apply', message, { hint: 'Its files may have been removed by hand. Reinstall the package.' });
  }
  io.emit('done', `Installed ${packages.join(', ')}`);
  return packages;
}
