import { until } from './machine.js';
import { motd } from './site.js';

/** A repository whose run waits half way until the test lets it go on, and then writes /srv/out/motd. */
export const gated = (text = 'finished') =>
  motd(
    text,
    `exec { 'gate': command => '/bin/sh -c "touch /srv/out/waiting; until test -e /srv/out/go; do sleep 0.1; done"', timeout => 0, before => File['/srv/out/motd'] }`,
  );

export const reachGate = (machine) => until(() => machine.exists('/srv/out/waiting'), 120);
export const openGate = (machine) => machine.sh('touch /srv/out/go');
export const closeGate = (machine) => machine.sh('rm -f /srv/out/go /srv/out/waiting');
