import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { isEnabled } from '../schedule/active.js';
import { systemctl } from '../schedule/install.js';
import { hasSystemd } from '../schedule/kinds.js';
import { installGem } from './gems.js';
import type { BootstrapOptions } from './options.js';
import { type PackageManager, packageManager } from './package-manager.js';
import { retryOutages } from './retry.js';
import { packageFor, type Tool } from './tools.js';

const namesOf = (tools: readonly Tool[]): string => tools.map(({ name }) => name).join(', ');

async function missingOf(tools: readonly Tool[]): Promise<Tool[]> {
  const present = await Promise.all(tools.map((tool) => tool.present()));
  return tools.filter((_, index) => !present[index]);
}

/** The package manager, if bootstrap may install `missing` with it. */
export function managerFor(missing: readonly Tool[], { given, install }: BootstrapOptions): PackageManager {
  const refuse = (reason: string, hint: string): Failure =>
    new Failure('apply', `This machine lacks ${namesOf(missing)}, and ${reason}.`, { hint });
  if (given.settings.rootless)
    throw refuse('only root can install packages', 'Have that installed, and run this again.');
  if (!install) throw refuse('--no-install forbids installing', 'Install that yourself, or leave the flag out.');
  const manager = packageManager();
  if (!manager) throw refuse('has neither apt nor dnf', 'Install that yourself, and run this again.');
  return manager;
}

/** The vendor's .deb enables the agent, which from the next boot would obey any host that is called "puppet". */
async function keepingAgentOff(install: () => Promise<void>, io: Io): Promise<void> {
  const unit = 'puppet.service';
  const wasEnabled = isEnabled(unit);
  await install();
  if (wasEnabled || !isEnabled(unit) || !hasSystemd()) return;
  await systemctl(['disable', unit], io);
  io.emit('notice', `Disabled ${unit}, which its package had enabled. papply takes the agent's place.`);
}

async function installWith(manager: PackageManager, tools: readonly Tool[], io: Io): Promise<string[]> {
  const wanted = tools.flatMap((tool) => [...tool[manager.name], ...(tool.parts ?? [])]);
  const offer = wanted.length > 0 ? await manager.offered(wanted, io) : { versions: new Map<string, string>() };
  const hasNoPackage = (tool: Tool): boolean =>
    !offer.updateFailure && !tool[manager.name].some((name) => offer.versions.has(name));
  const gems = tools.filter(hasNoPackage).flatMap((tool) => tool.gem ?? []);
  const packages: string[] = [];
  for (const tool of tools.filter(({ gem }) => !gem || !gems.includes(gem))) {
    const name = packageFor(tool, manager.name, offer);
    const parts = tool.parts?.filter((part) => offer.versions.has(part)) ?? [];
    // The vendor's package carries a Ruby of its own, and would not see the parts.
    const isSplit = parts.length > 0 && (await manager.needs(name, io)).includes('ruby');
    packages.push(name, ...(isSplit ? parts : []));
  }
  if (packages.length > 0) await keepingAgentOff(() => manager.install(packages, io), io);
  for (const gem of gems) await installGem(gem, io);
  return [...packages, ...gems.map(({ name }) => `${name} (gem)`)];
}

/** Installs those of `tools` that are missing, and returns the packages and gems that it took. */
export async function ensureTools(tools: readonly Tool[], options: BootstrapOptions, io: Io): Promise<string[]> {
  const missing = await missingOf(tools);
  if (missing.length === 0) return [];
  const manager = managerFor(missing, options);
  io.emit('notice', `Installing ${namesOf(missing)}.`);
  io.emit('step', 'Installing');
  const installed = await retryOutages(options.maxWait, io, () => installWith(manager, missing, io));
  const [broken] = await missingOf(missing);
  if (broken) {
    const message = `Installed ${installed.join(', ')}, but ${broken.name} is still missing.`;
    throw new Failure('apply', message, { hint: 'Its files may have been removed by hand. Reinstall it.' });
  }
  io.emit('done', `Installed ${installed.join(', ')}`);
  return installed;
}
