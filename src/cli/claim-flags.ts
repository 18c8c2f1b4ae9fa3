import { Flags, type Interfaces } from '@oclif/core';
import type { HostResult } from '../operator/fleet/result.js';
import type { HostJob } from '../operator/fleet/visit.js';
import { claimJob, claimsInStore, type FoundClaim } from '../operator/nodes/claims.js';
import { type FactsSource, factsInStore, signedFactsJob } from '../operator/nodes/facts.js';
import type { Io } from '../system/events.js';
import { errorText } from '../ui/terminal.js';
import { REPEATED } from './flags.js';
import { fleetFlags } from './fleet-flags.js';
import { storeFlags, storeQueryFrom } from './store-flags.js';

const {
  hosts,
  user,
  'accept-new-host-keys': acceptNew,
  'connect-wait': connectWait,
  'max-parallel': maxParallel,
} = fleetFlags;

/** Where machines' keys are found. Here --identity is the admin's key, so ssh's has another name. */
export const claimFlags = {
  ...storeFlags,
  hosts: { ...hosts, exclusive: ['from'] },
  user,
  'ssh-key': Flags.string({
    summary: 'A private key to log in with',
    helpValue: 'FILE',
    helpGroup: user.helpGroup,
    ...REPEATED,
  }),
  'accept-new-host-keys': acceptNew,
  'connect-wait': connectWait,
  'max-parallel': maxParallel,
};
type ClaimFlags = Partial<Interfaces.InferredFlags<typeof claimFlags>>;

async function askHostsWith(flags: ClaimFlags, job: HostJob, io: Io): Promise<HostResult[]> {
  // Loaded here, so that reading a store does without the SSH client.
  const { askHosts, fleetFrom } = await import('./fleet-command.js');
  const results = await askHosts(await fleetFrom([], { ...flags, identity: flags['ssh-key'] }, false), job, io);
  io.signal.throwIfAborted();
  return results;
}

/** `unanswered` are the hosts that gave no key. */
export async function claimsFrom(flags: ClaimFlags, io: Io): Promise<{ claims: FoundClaim[]; unanswered: string[] }> {
  if (flags.from !== undefined) {
    io.emit('step', 'Reading the check-ins');
    return { claims: await claimsInStore(await storeQueryFrom(flags.from, [], flags), io.signal), unanswered: [] };
  }
  const claims: FoundClaim[] = [];
  if (flags.hosts === undefined) return { claims, unanswered: [] };
  const results = await askHostsWith(flags, claimJob(claims), io);
  const unanswered = results.filter(({ host }) => !claims.some((claim) => claim.host === host));
  for (const { host, error } of unanswered) io.emit('warning', `${host} gave no key. ${error ? errorText(error) : ''}`);
  return { claims, unanswered: unanswered.map(({ host }) => host) };
}

export async function factsSourceFrom(flags: ClaimFlags, io: Io): Promise<FactsSource> {
  if (flags.from !== undefined) return factsInStore(await storeQueryFrom(flags.from, [], flags), io.signal);
  return async (...wanted) => {
    for (const { host, error } of await askHostsWith(flags, signedFactsJob(...wanted), io))
      if (error) io.emit('warning', `${host} gave no facts. ${errorText(error)}`);
  };
}
