import { afterEach } from 'vitest';
import { quote } from './machine.js';
import { useSite } from './site.js';

const SCRIPT = '/opt/checkout/test/support/hosts.sh';
/** The key that every host lets in, and the known_hosts that has every host. */
export const KEY = '/run/hosts/id';
export const KNOWN_HOSTS = '/run/hosts/known_hosts';

/** Puppet code that stops, on the hosts that apply it, until `hosts.release()`. It first makes /tmp/gate/HOST. */
export const GATE = `exec { 'gate':
  command => "/bin/sh -c 'touch /tmp/gate/\${facts['networking']['hostname']}; until test -e /tmp/gate/open; do sleep 0.1; done'",
}`;

/** The outcome of each host in a fleet command's JSON. */
export const outcomes = ({ json }) => Object.fromEntries(json.hosts.map(({ host, outcome }) => [host, outcome]));

/**
 * As `useSite`, with up to six more machines, each configured for the site and never run. `machine` is their controller.
 * `prepare` sets up what they all start with.
 */
export function useFleet(prepare = async (_machine) => {}) {
  const { site, machine } = useSite();
  let prepared: Promise<unknown> | undefined;
  const picture = async () => {
    await prepare(machine);
    // This leaves Puppet's paths in papply's cache, which saves each host a start of Ruby.
    await machine.sh(`papply enable; ${SCRIPT} prepare 6`);
  };
  const hosts = {
    async up(...names) {
      prepared ??= picture();
      await prepared;
      await machine.sh(`mkdir -p /tmp/gate; ${SCRIPT} up ${names.join(' ')}`);
    },
    down: (name) => machine.sh(`${SCRIPT} down ${name}`),
    sh: (name, script) => machine.sh(`${SCRIPT} on ${name} ${quote(script)}`),
    /** What the manifest of `motd` has written there. */
    motd: (name) => hosts.sh(name, 'cat /srv/out/motd 2>/dev/null || echo none'),
    atGate: (name) => machine.exists(`/tmp/gate/${name}`),
    release: () => machine.sh('touch /tmp/gate/open'),
  };
  afterEach(() => prepared && machine.sh(`${SCRIPT} down; rm -rf /tmp/gate /root/.local/state/papply`));
  return { site, machine, hosts };
}
