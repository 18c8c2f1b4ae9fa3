import { shellJoin } from '../../../system/process/shell.js';
import { lastLines } from '../../../system/text/text.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

const BOOTING = 'If it is still booting, add --connect-wait 5m.';

/** papply's known_hosts, and the folder of the copies that ssh was given. */
interface KeyFiles {
  hostKeyFile: string;
  copies: string;
}

function hostKeyFailure(said: string, route: Route, { hostKeyFile, copies }: KeyFiles): Unreachable {
  const [, name = route.keyName] = /host key (?:is known )?for (\S+) (?:has|and|is|was) /i.exec(said) ?? [];
  const key = name === route.keyName ? 'Its host key' : `The host key of ${name}`;
  const refuse = (message: string, hint: string): Unreachable => new Unreachable('final', message, hint);
  if (/REVOKED HOST KEY|revoked by file/.test(said)) {
    const where = /revoked by file (.*)/.exec(said)?.[1] ?? 'known_hosts';
    return refuse(`${key} is revoked in ${where}.`, 'Give the host a new key.');
  }
  const [, file] = /^Offending \S+ key in (.*):\d+$/m.exec(said) ?? [];
  if (file) {
    const forget = shellJoin(['ssh-keygen', '-R', name, '-f', file.startsWith(copies) ? hostKeyFile : file]);
    const fix = file.startsWith('KnownHostsCommand')
      ? 'have your KnownHostsCommand give the new key.'
      : `run:\n${forget}`;
    const now = `It is now ${/^SHA256:[\w+/]+/m.exec(said)?.[0] ?? 'another'}.`;
    return refuse(
      `${key} has changed.`,
      `${now}\nSomeone may be intercepting the connection. If the machine was rebuilt, ${fix}`,
    );
  }
  if (/^No \S+ host key is known/m.test(said) && !/^Certificate invalid/m.test(said))
    return refuse(`${key} is not known.`, 'Add it to known_hosts, or trust it with --accept-new-host-keys.');
  return refuse(`ssh refused a host key: ${lastLines(said)}`, 'Fix that, until ssh itself logs in.');
}

/** Why ssh could not log in, from what it `said`. */
export function connectFailure(said: string, route: Route, files: KeyFiles): Unreachable {
  const byHand = `Try "${shellJoin(['ssh', ...route.destination.filter((word) => word !== '--')])}"`;
  const down = (message: string, hint: string): Unreachable => new Unreachable('down', message, `${hint} ${BOOTING}`);
  const dropped = /kex_exchange_identification|Connection (closed|reset)|Bad packet|Broken pipe|ssh_dispatch/;
  if (/^Host key verification failed/m.test(said)) return hostKeyFailure(said, route, files);
  // A failed proxy leaves ssh with a closed connection, which is no news.
  const closed = said.search(/(kex_exchange_identification.*\n)?Connection closed by UNKNOWN port 65535\n$/);
  const fromProxy = closed > 0 && said.slice(0, closed);
  if (fromProxy) {
    const message = `The connection through ${route.jumps.join(', ') || 'its ProxyCommand'} failed: ${lastLines(fromProxy)}`;
    return new Unreachable(dropped.test(fromProxy) ? 'dropped' : 'down', message, `${byHand}. ${BOOTING}`);
  }
  if (/Permission denied \(|Too many authentication failures/.test(said)) {
    const usual = 'Check the user and the key, or choose them with --user and --identity.';
    const hint = /^Load key .*/m.exec(said)?.[0] ?? `${usual} Load a key that has a passphrase with ssh-add.`;
    return new Unreachable('down', `It accepted no key for the user ${route.user}.`, hint);
  }
  if (/timed out/.test(said))
    return down(
      `It gave no answer within ${route.connectSeconds} s.`,
      `Check that it is up, and that port ${route.port} is open.`,
    );
  if (/Could not resolve hostname/.test(said))
    return down(`The name ${route.hostname} does not resolve.`, 'Check its spelling.');
  if (/Connection refused/.test(said))
    return down(`It refused the connection on port ${route.port}.`, 'Check that sshd runs.');
  if (/^ssh: connect to host/m.test(said))
    return down(`It cannot be reached: ${lastLines(said, 1)}`, 'Check that it is up.');
  if (dropped.test(said)) {
    const message = `The connection broke before the login: ${lastLines(said, 1)}`;
    return new Unreachable('dropped', message, `${byHand}, and read the log of its sshd.`);
  }
  const retry = /^Unable to negotiate/m.test(said) ? 'final' : 'down';
  return new Unreachable(retry, `ssh could not log in: ${lastLines(said) || 'it gave no reason.'}`, `${byHand}.`);
}
